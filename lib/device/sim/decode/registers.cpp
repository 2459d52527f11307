// PTX gives nearly every value a register of its own. Most live for only part of one straight run, and those share a
// few slots here, so that a block's registers stay in the host's cache.

#include <algorithm>

#include "device/sim/decode/analysis.hpp"

namespace cudalab::sim {
namespace {

constexpr std::uint32_t unused = UINT32_MAX;

struct Life {
  std::uint32_t run_end = unused;  // of the run in which it is first met
  std::uint32_t last_pc = 0;
  bool lasting = false;
  bool set_early = false;  // before any instruction can read it
  std::uint32_t slot = unused;
};

template <class Visit>
void for_each_input(Instruction& instruction, const Visit& visit) {
  if (instruction.guard) visit(*instruction.guard);
  for (Operand& in : instruction.in) {
    if (in.is_register()) visit(in);
  }
}

std::vector<Life> find_lives(std::span<Instruction> code, const Routine& routine) {
  std::vector<Life> lives(routine.slots);
  for (Instruction& instruction : code) {
    const auto meet = [&](const Operand& operand, bool sets_whole) {
      Life& life = lives[operand.index];
      const bool is_new = life.run_end == unused;
      life.lasting =
          life.lasting || instruction.invariant || (is_new ? !sets_whole : life.run_end != instruction.run_end);
      if (is_new) life.set_early = sets_whole && instruction.run_end == code.front().run_end;
      life.set_early = life.set_early || instruction.invariant;
      life.run_end = instruction.run_end;
      life.last_pc = instruction.pc;
    };
    for_each_input(instruction, [&](const Operand& in) { meet(in, false); });
    for (const Operand& out : instruction.out) meet(out, !instruction.guard);
  }
  return lives;
}

}  // namespace

void share_slots(DecodedKernel& kernel, Routine& routine) {
  const std::span<Instruction> code = code_of(kernel, routine);
  std::vector<Life> lives = find_lives(code, routine);
  std::uint32_t slots = 0;
  for (Life& life : lives) life.slot = life.lasting && !life.set_early ? slots++ : unused;
  routine.zeroed_slots = slots;
  for (Life& life : lives) life.slot = life.lasting && life.set_early ? slots++ : life.slot;

  // An instruction's outputs get their slots before its inputs give theirs up, so the two never overlap.
  std::vector<std::uint32_t> free;
  for (Instruction& instruction : code) {
    std::vector<std::uint32_t> ending;
    const auto place = [&](Operand& operand) {
      Life& life = lives[operand.index];
      if (life.slot == unused && free.empty()) free.push_back(slots++);
      if (life.slot == unused) {
        life.slot = free.back();
        free.pop_back();
      }
      if (!life.lasting && life.last_pc == instruction.pc && std::ranges::count(ending, life.slot) == 0)
        ending.push_back(life.slot);
      operand.index = life.slot;
    };
    std::ranges::for_each(instruction.out, place);
    for_each_input(instruction, place);
    const auto offset_of = [](const Operand& operand) {
      return SlotOffset{static_cast<std::uint32_t>(operand.index * sizeof(Slot)), operand.bank};
    };
    for (std::size_t at = 0; at < std::min(instruction.in.size(), instruction.first_in.size()); ++at) {
      instruction.first_in.at(at) = offset_of(instruction.in[at]);
    }
    if (!instruction.out.empty()) instruction.first_out = offset_of(instruction.out[0]);
    free.insert(free.end(), ending.begin(), ending.end());
  }
  routine.slots = slots;

  if (&routine != kernel.routines.data()) return;
  std::erase_if(kernel.steering_slots, [&](std::uint32_t slot) { return !lives[slot].lasting; });
  for (std::uint32_t& slot : kernel.steering_slots) slot = lives[slot].slot;
}

}  // namespace cudalab::sim
