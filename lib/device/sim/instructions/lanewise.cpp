#include "device/sim/instructions/lanewise.hpp"

#include <cfenv>

namespace cudalab::sim {
namespace {

// The host's own arithmetic rounds as the instruction asks, for as long as this lives.
class HostRounding {
 public:
  explicit HostRounding(Rounding rounding)
      : changed_(rounding == Rounding::zero || rounding == Rounding::down || rounding == Rounding::up) {
    if (!changed_) return;
    const int directed = rounding == Rounding::down ? FE_DOWNWARD : FE_UPWARD;
    std::fesetround(rounding == Rounding::zero ? FE_TOWARDZERO : directed);
  }
  HostRounding(const HostRounding&) = delete;
  HostRounding& operator=(const HostRounding&) = delete;
  ~HostRounding() {
    if (changed_) std::fesetround(FE_TONEAREST);
  }

 private:
  bool changed_;
};

}  // namespace

Instruction& emit_vector(InstructionReader& reader, std::string_view operation, Type type, Operand out,
                         std::vector<Operand> in) {
  const Handler handler = find_integer_handler(operation, type);
  if (handler == nullptr) throw Lacking();
  Instruction& instruction = reader.emit(handler, {out}, std::move(in));
  instruction.pure = true;
  return instruction;
}

void run_rounded(Warp& warp, const Instruction& instruction, Mask lanes) {
  const HostRounding rounding(instruction.rounding);
  instruction.unrounded(warp, instruction, lanes);
}

void run_scalar(Warp& warp, const Instruction& instruction, Mask lanes) {
  std::array<const Slot*, 4> in{};
  for (std::size_t at = 0; at < in.size(); ++at)
    in.at(at) = &warp.in(instruction.in[std::min(at, instruction.in.size() - 1)]);
  Slot& out = warp.out(instruction.out[0]);
  const bool wide = instruction.out[0].wide;
  const Type from = instruction.source_type;

  const HostRounding rounding(instruction.rounding);
  for (const int lane : EachLane{lanes}) {
    const Inputs inputs{extend(in[0]->get(lane), from), extend(in[1]->get(lane), from), extend(in[2]->get(lane), from),
                        extend(in[3]->get(lane), from)};
    const std::uint64_t result = extend(instruction.scalar(instruction, inputs), instruction.type);
    out.set(lane, wide ? result : result & 0xFFFFFFFF);
  }
}

Instruction& emit_scalar(InstructionReader& reader, Type type, ScalarFunction function, std::uint32_t mode) {
  const std::vector<Operand> in = reader.ins_from(1, type);
  Instruction& instruction = reader.emit(run_scalar, {reader.out(0)}, in);
  instruction.scalar = function;
  instruction.type = instruction.source_type = type;
  instruction.mode = mode;
  instruction.work = 2;
  return instruction;
}

}  // namespace cudalab::sim
