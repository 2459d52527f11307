// Loads, stores and fences.

#include "device/sim/instructions/memory.hpp"

#include <algorithm>
#include <cstring>

#include "device/sim/instructions/instructions.hpp"
#include "device/sim/instructions/lanewise.hpp"
#include "device/sim/instructions/mbarrier.hpp"

namespace cudalab::sim {
namespace {

using U64 = std::uint64_t;

constexpr std::pair<Type, std::size_t> two_halves{ptx::b64, 2};

template <class Element>
void load_elements(Warp& warp, const Instruction& instruction, const Access& access) {
  for (std::size_t element = 0; element < instruction.out.size(); ++element) {
    Slot& out = warp.out(instruction.out[element]);
    const bool wide = instruction.out[element].wide;
    for_lanes(access.lanes, [&](int lane) {
      Element value;
      std::memcpy(&value, access.place(lane) + element * sizeof value, sizeof value);
      wide ? out.set(lane, static_cast<U64>(value)) : out.set(lane, static_cast<std::uint32_t>(value));
    });
  }
}

// Elements that are as wide as their registers move a vector of lanes at a time.
template <class Element, bool AsWords = false>
void load(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Mask left_out = carry_out(warp, instruction, lanes, [&](const Access& access) __attribute__((always_inline)) {
    if (!AsWords || !access.padded || access.lane_pitch != 0) {
      load_elements<Element>(warp, instruction, access);
      return Mask{0};
    }
    const auto load_words = warp.block().worker().moves.load;
    const std::byte* origin = access.origin;
    for (const Operand& out : instruction.out) {
      load_words(warp.out(out).low, origin, *access.pattern);
      if constexpr (sizeof(Element) == 8) load_words(warp.out(out).high, origin + 4, *access.pattern);
      origin += sizeof(Element);
    }
    return Mask{0};
  });
  if (left_out != 0) clear_results(warp, instruction, left_out);
}

Handler load_handler(Type type, const std::vector<Operand>& out) {
  const bool is_signed = type.is_signed() && type.count == 1;
  switch (type.bytes()) {
    case 1: return is_signed ? load<std::int8_t> : load<std::uint8_t>;
    case 2: return is_signed ? load<std::int16_t> : load<std::uint16_t>;
    case 8: return load<U64, true>;
    default:
      if (std::ranges::none_of(out, &Operand::wide)) return load<std::uint32_t, true>;
      return is_signed ? load<std::int32_t> : load<std::uint32_t>;
  }
}

// A kernel's parameter, which is the same for all lanes.
void load_parameter(Warp& warp, const Instruction& instruction, Mask lanes) {
  U64 bits = 0;
  std::memcpy(&bits, &warp.block().grid().parameters[warp.in(instruction.in[0]).low[0] + instruction.memory.offset],
              sizeof bits);
  fill_lanes(warp, instruction.out[0], extend(bits, instruction.type), lanes);
}

template <class Element>
void store_values(Warp& warp, const Instruction& instruction, Mask lanes) {
  carry_out(warp, instruction, lanes, [&](const Access& access) __attribute__((always_inline)) {
    Mask changed = 0;
    for (std::size_t element = 1; element < instruction.in.size(); ++element) {
      const Slot& in = warp.in(instruction.in[element]);
      for_lanes(access.lanes, [&](int lane) {
        std::byte* const place = access.place(lane) + (element - 1) * sizeof(Element);
        const auto value = static_cast<Element>(in.get(lane));
        changed |= static_cast<Mask>(std::memcmp(place, &value, sizeof value) != 0) << lane;
        std::memcpy(place, &value, sizeof value);
      });
    }
    return changed;
  });
}

// Volatile and ordered accesses may be waits, which the general handlers see to.
void offer_shortcut(Instruction& instruction, const std::array<Handler, 2>& by_width) {
  const MemoryUse& use = instruction.memory;
  if (use.strength != Strength::plain || use.space == Space::local || use.space == Space::param) return;
  instruction.general = std::exchange(instruction.run, by_width.at(use.wide_address ? 1 : 0));
}

void decode_load(InstructionReader& reader) {
  const bool halved = reader.take("b128");
  const auto [type, elements] = halved ? two_halves : take_vector(reader);
  const std::vector<Operand> out = halved ? reader.halves(0) : reader.outs(0);
  if (out.size() != elements) throw Lacking();
  const MemoryUse use = take_memory_use(reader, Effect::load, static_cast<int>(elements) * type.bytes());
  Instruction& instruction = emit_access(reader, load_handler(type, out), use, 1, out);
  instruction.type = type;
  if (instruction.run == load<std::uint32_t, true>) offer_shortcut(instruction, vector_moves().quick_load);

  const DecodedKernel& kernel = reader.decoder().kernel();
  if (instruction.memory.space != Space::param || instruction.in[0].is_register() || elements > 1) return;
  const U64 offset = kernel.constants[instruction.in[0].index].low[0] + instruction.memory.offset;
  if (offset >= kernel.parameter_bytes || offset + type.bytes() > kernel.parameter_bytes) return;
  instruction.run = load_parameter;
  instruction.pure = true;
  instruction.work = 1;
}

void decode_store(InstructionReader& reader) {
  const bool halved = reader.take("b128");
  const auto [type, elements] = halved ? two_halves : take_vector(reader);
  const std::vector<Operand> in = halved ? reader.halves(1) : reader.ins(1, type);
  if (in.size() != elements) throw Lacking();
  const MemoryUse use = take_memory_use(reader, Effect::store, static_cast<int>(elements) * type.bytes());
  constexpr std::array handlers{store_values<std::uint8_t>, store_values<std::uint16_t>, store_values<std::uint32_t>,
                                store_values<U64>};
  Instruction& instruction =
      emit_access(reader, handlers.at(std::countr_zero(static_cast<unsigned>(type.bytes()))), use, 0, {}, in);
  instruction.type = type;
  if (type.bytes() == 4 && elements == 1) offer_shortcut(instruction, vector_moves().quick_store);
}

void fence(Warp& warp, const Instruction& instruction, Mask lanes) {
  using Kind = Synchronization::Kind;
  warp.synchronize({.kind = instruction.memory.block_scope ? Kind::block_fence : Kind::fence, .lanes = lanes});
}

void proxy_fence(Warp& warp, const Instruction& /*instruction*/, Mask lanes) {
  warp.signal({.kind = Signal::Kind::proxy_fence, .lanes = lanes});
}

void decode_fence(InstructionReader& reader) {
  const bool block_scope = reader.take("cta");
  const bool of_proxy = reader.take("proxy") && reader.take("async");
  Instruction& instruction = emit_hint(reader);
  instruction.run = of_proxy ? proxy_fence : fence;
  instruction.is_fence = !of_proxy;
  instruction.memory.block_scope = block_scope;
}

// st.async and red.async change another block's shared memory, and count their bytes on one of its mbarriers.
void decode_landing(InstructionReader& reader) {
  if (!reader.take("async")) return;
  reader.require({"mbarrier::complete_tx::bytes"});
  DecodedKernel& kernel = reader.decoder().kernel();
  kernel.has_pipelines = true;
  emit_landing(reader, 2, reader.constant(kernel.code.back().memory.bytes));
}

void do_nothing(Warp& /*warp*/, const Instruction& /*instruction*/, Mask /*lanes*/) {}

}  // namespace

std::pair<Type, std::size_t> take_vector(InstructionReader& reader) {
  const std::size_t elements = std::size_t{1} << (1 + reader.choose({"v2", "v4", "v8"}));
  const Type type = reader.take_type();
  if (elements * type.bytes() > sizeof(Payload)) throw Lacking();
  return {type, elements};
}

void clear_results(Warp& warp, const Instruction& instruction, Mask lanes) {
  for (const Operand& out : instruction.out) {
    for (const int lane : EachLane{lanes}) warp.out(out).set<U64>(lane, 0);
  }
}

Instruction& emit_hint(InstructionReader& reader) {
  while (reader.take_starting_with("")) continue;
  return reader.emit(do_nothing);
}

MemoryUse take_memory_use(InstructionReader& reader, Effect effect, int bytes) {
  MemoryUse use{.effect = effect,
                .space = reader.take_space(),
                .bytes = static_cast<std::uint8_t>(bytes),
                .counted_bytes = static_cast<std::uint8_t>(bytes)};
  if (reader.take("volatile")) use.strength = Strength::is_volatile;
  if (reader.take("relaxed")) use.strength = Strength::relaxed;
  if (reader.choose({"acquire", "release", "acq_rel"}) >= 0) use.strength = Strength::ordered;
  use.block_scope = reader.take("cta");
  while (reader.choose({"cluster", "gpu", "sys", "weak", "mmio", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt"}) >=
             0 ||
         reader.take_starting_with("L1::") || reader.take_starting_with("L2::")) {
  }
  return use;
}

Instruction& emit_access(InstructionReader& reader, Handler run, MemoryUse use, std::size_t address,
                         std::vector<Operand> out, std::vector<Operand> in) {
  in.insert(in.begin(), reader.address(address, use));
  Instruction& instruction = reader.emit(run, std::move(out), std::move(in));
  instruction.memory = use;
  instruction.memory.wide_address = instruction.in[0].wide && use.space != Space::shared;
  instruction.work = use.writes() && use.space != Space::shared ? 12 : 5;
  return instruction;
}

bool decode_memory(InstructionReader& reader) {
  const std::string& name = reader.name();
  if (name == "ld" || name == "ldu") {
    decode_load(reader);
  } else if (name == "st") {
    decode_store(reader);
    decode_landing(reader);
  } else if (name == "atom" || name == "red") {
    decode_atomic(reader);
    decode_landing(reader);
  } else if (name == "fence" || name == "membar") {
    decode_fence(reader);
  } else if (name == "prefetch" || name == "prefetchu" || name == "nanosleep" || name == "griddepcontrol" ||
             name == "createpolicy" || name == "applypriority" || name == "pmevent" || name == "setmaxnreg") {
    emit_hint(reader);
  } else {
    return false;
  }
  return true;
}

}  // namespace cudalab::sim
