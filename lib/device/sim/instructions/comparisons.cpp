// setp, set and testp. A comparison is the set of outcomes, among less, equal, greater and unordered, that it accepts.

#include <cmath>

#include "device/sim/instructions/formats.hpp"
#include "device/sim/instructions/instructions.hpp"
#include "device/sim/instructions/lanewise.hpp"

namespace cudalab::sim {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

enum Outcome : std::uint8_t { less = 1, equal = 2, greater = 4, unordered = 8 };

// Each name stands at the index of its set.
U32 take_comparison(InstructionReader& reader) {
  if (const int index = reader.choose({"", "lo", "", "ls", "hi", "", "hs"}); index > 0) return index;
  return reader.require(
      {"", "lt", "eq", "le", "gt", "ne", "ge", "num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
}

template <class T>
U32 compare(T a, T b, U32 accepted) {
  const U32 ordered = (a < b ? less : 0) | (a == b ? equal : 0) | (a > b ? greater : 0);
  return predicate(((ordered != 0 ? ordered : U32{unordered}) & accepted) != 0);
}

// Above the set, `mode` has the shift of the element to compare. Narrow integers arrive extended.
U64 compare_any(const Instruction& instruction, const Inputs& in) {
  const Type type = instruction.source_type.element();
  if (!type.is_float()) return compare(as_signed(in.a), as_signed(in.b), instruction.mode);
  const auto read = [&](U64 bits) {
    return to_double(bits >> instruction.mode / 16, type, instruction.flush_subnormals);
  };
  return compare(read(in.a), read(in.b), instruction.mode % 16);
}

// Sets one predicate for each of `results`: for the elements of a packed type, or else the answer and its opposite.
void emit_predicates(InstructionReader& reader, Type type, const std::vector<Operand>& results) {
  const U32 accepted = take_comparison(reader);
  const bool flush = reader.take("ftz");
  const int logic = reader.choose({"and", "or", "xor"});
  const std::vector<Operand> in{reader.in(1, type), reader.in(2, type)};
  for (U32 at = 0; at < results.size(); ++at) {
    const Operand plain = logic < 0 ? results[at] : reader.decoder().temporary(false);
    Instruction& instruction = reader.emit(run_scalar, {plain}, in);
    instruction.scalar = compare_any;
    instruction.source_type = type;
    instruction.flush_subnormals = flush;
    instruction.mode = type.count > 1 ? accepted + 16 * (at % 2) * type.bits : accepted ^ (at == 0 ? 0 : 15);
    const Handler handler = flush || type.count > 1 ? nullptr : find_comparison_handler(type, instruction.mode);
    if (handler != nullptr) instruction.run = handler;
    instruction.pure = true;
    if (logic < 0) continue;
    const Operand other = reader.in(3, ptx::pred);
    emit_vector(reader, std::array{"and", "or", "xor"}.at(logic), ptx::pred, results[at], {plain, other});
  }
}

// The answer as a number: all ones in an integer, and 1 in a floating-point type.
void decode_set(InstructionReader& reader) {
  const Type to = reader.take_type();
  const Type from = reader.take_type();
  std::vector<Operand> answers{reader.decoder().temporary(false)};
  if (from.count > 1) answers.push_back(reader.decoder().temporary(false));
  emit_predicates(reader, from, answers);

  const U64 truth = to.is_float() ? from_double(1, to.element()) : 0xFFFFFFFF >> (from.count > 1 ? 16 : 0);
  const std::vector<Operand> in{answers.front(), answers.back(), reader.constant(truth),
                                reader.constant(from.count > 1 ? truth << 16 : 0)};
  reader.emit(run_scalar, {reader.out(0)}, in).scalar = [](const Instruction&, const Inputs& bits) {
    return (bits.a & bits.c) | (bits.b & bits.d);
  };
}

U64 classify(const Instruction& instruction, const Inputs& in) {
  const double value = to_double(in.a, instruction.source_type);
  const bool subnormal = value != 0 && std::abs(value) < (instruction.source_type.bits == 32 ? 0x1p-126 : 0x1p-1022);
  const std::array answers{std::isfinite(value),
                           std::isinf(value),
                           !std::isnan(value),
                           std::isnan(value),
                           std::isfinite(value) && !subnormal,
                           subnormal};
  return predicate(answers.at(instruction.mode));
}

}  // namespace

bool decode_comparison(InstructionReader& reader) {
  if (reader.name() == "setp") {
    emit_predicates(reader, reader.take_type(), reader.outs(0));
  } else if (reader.name() == "set") {
    decode_set(reader);
  } else if (reader.name() == "testp") {
    const int test = reader.require({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
    emit_scalar(reader, reader.take_type(), classify, test);
  } else {
    return false;
  }
  return true;
}

}  // namespace cudalab::sim
