// Work that the executor can be spared. None of it changes a result, a count or the order in which warps run.

#include <algorithm>
#include <map>

#include "device/sim/decode/analysis.hpp"
#include "device/sim/vector/vectors.hpp"

namespace cudalab::sim {
namespace {

// Each takes a slot in every warp for the whole launch.
constexpr std::size_t most_invariants = 64;

constexpr std::int64_t farthest_neighbour = 1 << 20;

bool is_quick_load(const Instruction& instruction) {
  return std::ranges::count(vector_moves().quick_load, instruction.run) > 0 && !instruction.guard;
}

// Makes `load` a neighbour of `first`, if being aligned and in bounds can be seen from that one's addresses.
bool join(Instruction& first, Instruction& load) {
  const auto distance = static_cast<std::int64_t>(load.memory.offset - first.memory.offset);
  if (load.memory.space != first.memory.space || load.memory.bytes != first.memory.bytes ||
      distance % load.memory.bytes != 0 || distance < -farthest_neighbour || distance > farthest_neighbour) {
    return false;
  }
  const std::int64_t below = std::max<std::int64_t>(first.neighbours.offset, -distance);
  const std::int64_t above = std::max<std::int64_t>(first.neighbours.bytes - first.neighbours.offset, distance);
  first.neighbours = {static_cast<std::uint32_t>(below), static_cast<std::uint32_t>(below + above)};
  load.first_pattern = first.pattern;
  load.distance = static_cast<std::int32_t>(distance);
  load.run = vector_moves().neighbouring_load.at(load.memory.wide_address ? 1 : 0);
  return true;
}

}  // namespace

void find_invariants(DecodedKernel& kernel) {
  const Routine& routine = kernel.routines.front();
  const std::span<Instruction> code = code_of(kernel, routine);
  std::vector<int> writers(routine.slots);
  for (const Instruction& instruction : code) {
    for (const Operand& out : instruction.out) ++writers[out.index];
  }

  std::vector<bool> settled(routine.slots);
  const auto is_settled = [&](const Operand& in) { return !in.is_register() || settled[in.index]; };
  for (Instruction& instruction : code) {
    if (kernel.invariants.size() == most_invariants) return;
    if (!instruction.pure || instruction.guard || writers[instruction.out[0].index] > 1 ||
        !std::ranges::all_of(instruction.in, is_settled)) {
      continue;
    }
    instruction.invariant = true;
    settled[instruction.out[0].index] = true;
    kernel.invariants.push_back(instruction.pc);
  }
}

void find_neighbouring_loads(DecodedKernel& kernel, const Routine& routine) {
  std::map<std::pair<Operand::Bank, std::uint32_t>, Instruction*> firsts;  // by the operand that has their address
  for (Instruction& instruction : code_of(kernel, routine)) {
    if (is_quick_load(instruction)) {
      Instruction*& first = firsts[{instruction.in[0].bank, instruction.in[0].index}];
      if (first == nullptr || !join(*first, instruction)) first = &instruction;
    }
    for (const Operand& out : instruction.out) firsts.erase({out.bank, out.index});
    if (instruction.pc + 1 == instruction.run_end) firsts.clear();
  }
}

}  // namespace cudalab::sim
