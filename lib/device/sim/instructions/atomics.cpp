// atom and red.

#include <algorithm>
#include <cmath>

#include "device/sim/instructions/formats.hpp"
#include "device/sim/instructions/instructions.hpp"
#include "device/sim/instructions/lanewise.hpp"
#include "device/sim/instructions/memory.hpp"

namespace cudalab::sim {
namespace {

using U64 = std::uint64_t;

enum class Atomic : std::uint8_t {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  increment,
  decrement,
  exchange,
  compare_swap
};

U64 combine_floats(Atomic operation, Type type, U64 old, U64 operand, bool flush) {
  const Type element = type.element();
  U64 result = 0;
  for (int shift = 0; shift < 8 * type.bytes(); shift += element.bits) {
    const double a = to_double(old >> shift, element, flush);
    const double b = to_double(operand >> shift, element, flush);
    const double extreme = operation == Atomic::min ? std::fmin(a, b) : std::fmax(a, b);
    const U64 bits = from_double(operation == Atomic::add ? a + b : extreme, element);
    result |= from_double(to_double(bits, element, flush), element) << shift;
  }
  return result;
}

// The inputs are the old value, the operand, a swap's replacement, and whether the memory is global.
U64 combine(const Instruction& instruction, const Inputs& in) {
  const auto operation = static_cast<Atomic>(instruction.mode);
  const Type type = instruction.type;
  const U64 old = extend(in.a, type);
  const U64 operand = extend(in.b, type);
  if (type.is_float() && operation <= Atomic::max)
    return combine_floats(operation, type, old, operand, type == ptx::f32 && in.d != 0);
  const bool less = type.is_signed() ? as_signed(old) < as_signed(operand) : old < operand;
  switch (operation) {
    case Atomic::add: return old + operand;
    case Atomic::min: return less ? old : operand;
    case Atomic::max: return less ? operand : old;
    case Atomic::bit_and: return old & operand;
    case Atomic::bit_or: return old | operand;
    case Atomic::bit_xor: return old ^ operand;
    case Atomic::increment: return less ? old + 1 : 0;
    case Atomic::decrement: return old == 0 || old > operand ? operand : old - 1;
    case Atomic::exchange: return operand;
    default: return old == operand ? in.c : old;
  }
}

U64 add_integers(const Instruction& /*instruction*/, const Inputs& in) { return in.a + in.b; }

// Additions in global memory flush subnormal numbers, which the general form sees to.
U64 add_floats(const Instruction& instruction, const Inputs& in) {
  const auto a = std::bit_cast<float>(static_cast<std::uint32_t>(in.a));
  const auto b = std::bit_cast<float>(static_cast<std::uint32_t>(in.b));
  const bool ordinary = std::isnormal(a) && std::isnormal(b) && std::isnormal(a + b);
  return ordinary ? std::bit_cast<std::uint32_t>(a + b) : combine(instruction, in);
}

// The commonest atomic, without a call for each lane.
template <class Offset>
Mask add_words(Warp& warp, const Instruction& instruction, Mask lanes, std::byte* origin,
               const PerLane<Offset>& offsets) {
  const Words& operands = warp.in(instruction.first_in[1]).low;
  Words olds;
  for_lanes(lanes, [&](int lane) {
    std::byte* const place = origin + offsets[lane];
    std::memcpy(&olds[lane], place, 4);
    const std::uint32_t sum = olds[lane] + operands[lane];
    std::memcpy(place, &sum, 4);
  });
  Mask changed = 0;
  for (int lane = 0; lane < warp_size; ++lane) changed |= predicate(operands[lane] != 0) & lane_bits[lane];
  if (instruction.memory.result_used) warp.block().worker().moves.copy(warp.out(instruction.out[0]).low, olds, lanes);
  return changed & lanes;
}

// Lanes take their turns in order.
void update(Warp& warp, const Instruction& instruction, Mask lanes) {
  constexpr std::size_t most_postponed = 1 << 21;
  const Worker& worker = warp.block().worker();
  const int size = instruction.type.bytes();
  const int elements = instruction.memory.bytes / size;
  const Slot& replacements = warp.in(instruction.in.back());
  const Mask left_out = carry_out(warp, instruction, lanes, [&](const Access& access) {
    const bool postpones = access.region != nullptr && worker.mode == Worker::Mode::beside_others;
    if (postpones && worker.postponed->size() > most_postponed) throw NeedsOrder();
    if (!postpones && instruction.scalar == add_integers && access.use.bytes == 4 && access.lane_pitch == 0)
      return add_words(warp, instruction, access.lanes, access.origin, access.pattern->offsets);
    Mask changed = 0;
    for (int element = 0; element < elements; ++element) {
      const Slot& operands = warp.in(instruction.in[1 + element]);
      Slot* const results = instruction.memory.result_used ? &warp.out(instruction.out[element]) : nullptr;
      for (const int lane : EachLane{access.lanes}) {
        std::byte* const place = access.place(lane) + element * size;
        const Inputs inputs{
            .b = operands.get(lane), .c = replacements.get(lane), .d = access.region != nullptr ? 1U : 0U};
        if (postpones) {
          worker.postponed->push_back({&instruction, place, inputs.b, inputs.c});
          continue;
        }
        bool differs = false;
        const U64 old = apply_atomic(instruction, place, inputs, differs);
        if (results != nullptr) results->set(lane, extend(old, instruction.type));
        changed |= differs ? lane_bit(lane) : 0;
      }
    }
    return changed;
  });
  clear_results(warp, instruction, left_out);
}

// Data decides where a histogram's lanes go, so their pattern is new each time. It is needed only by observers.
void count_in_shared(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = warp.block();
  const Area& area = block.worker().last_accesses[instruction.pattern].area;
  const Words& addresses = warp.in(instruction.first_in[0]).low;
  const auto shift = static_cast<std::uint32_t>(instruction.memory.offset - area.address);
  const auto words = static_cast<std::uint32_t>(area.bytes / 4);
  Words offsets;
  Mask strays = 0;
  for (int lane = 0; lane < warp_size; ++lane) {
    offsets[lane] = addresses[lane] + shift;
    strays |= (predicate(offsets[lane] / 4 >= words) | predicate(offsets[lane] % 4 != 0)) & lane_bits[lane];
  }
  if ((strays & lanes) != 0 || area.rank >= 0 || area.address % 4 != 0 || instruction.memory.polls ||
      !block.observers().of(Event::accesses).empty()) {
    update(warp, instruction, lanes);
  } else if (add_words(warp, instruction, lanes, block.shared_memory() + area.address, offsets) != 0) {
    block.note_change();
  }
}

void clear_tile_flags(Warp& warp, const Instruction& instruction, Mask lanes) {
  const U64 offset = request_of(warp, instruction, lanes).addresses[first_lane(lanes)] - shared_window;
  for (const Extent& array : warp.kernel().shared_variables) {
    if (offset - array.offset < array.bytes) warp.block().tile_scratch = array;
  }
  update(warp, instruction, lanes);
}

int take_operation(InstructionReader& reader) {
  reader.take("noftz");
  return reader.require({"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"});
}

}  // namespace

void take_atomic_operation(InstructionReader& reader, Instruction& instruction) {
  instruction.mode = static_cast<std::uint32_t>(take_operation(reader));
  instruction.scalar = combine;
}

void decode_atomic(InstructionReader& reader) {
  const std::size_t address = reader.name() == "atom" ? 1 : 0;
  const auto [type, elements] = take_vector(reader);
  const int operation = take_operation(reader);
  const std::vector<Operand> out = address == 1 ? reader.outs(0) : std::vector<Operand>{};
  std::vector<Operand> in = reader.ins(address + 1, type);
  if (type.bytes() < 2 || in.size() != elements || (address == 1 && out.size() != elements)) throw Lacking();
  if (static_cast<Atomic>(operation) == Atomic::compare_swap) in.push_back(reader.in(address + 2, type));

  MemoryUse use = take_memory_use(reader, Effect::update, static_cast<int>(elements) * type.bytes());
  use.strength = std::max(use.strength, Strength::relaxed);
  // Cooperative groups clear the flags of their large tiles so, whatever the word held before. The compiler makes no
  // such `red` of its own, so this also shows which array is theirs.
  const bool clears_flags = address == 0 && use.block_scope && use.space == Space::generic &&
                            static_cast<Atomic>(operation) == Atomic::bit_and;
  use.swaps = static_cast<Atomic>(operation) >= Atomic::exchange || clears_flags;
  Instruction& instruction = emit_access(reader, clears_flags ? clear_tile_flags : update, use, address, out, in);
  instruction.type = type;
  instruction.mode = static_cast<std::uint32_t>(operation);
  const bool adds = static_cast<Atomic>(operation) == Atomic::add;
  instruction.scalar = adds && type == ptx::f32 ? add_floats : (adds && !type.is_float() ? add_integers : combine);
  if (instruction.scalar == add_integers && use.bytes == 4 && instruction.memory.space == Space::shared)
    instruction.run = count_in_shared;
}

}  // namespace cudalab::sim
