// Arithmetic that the model has never heard of does no harm, since the machine code says how long to wait for it. What
// matters is work that goes on beside the warps, or in a unit that the model lacks.
#include "predict/code/unmodelled.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "predict/code/flow.hpp"

namespace cudalab::predict {
namespace {

struct Family {
  std::string_view prefix;  // of the machine's opcodes
  std::string_view name;
};

constexpr Family families[] = {
    {"WARPGROUP", "wgmma"},
    {"UTC", "Blackwell's tcgen05"},
    {"UTMA", "TMA"},
    {"UBLK", "TMA"},
    {"SYNCS", "asynchronous barriers"},
    {"ARRIVES", "asynchronous barriers"},
    {"ATOMS.ARRIVE", "asynchronous barriers"},
    {"TEX", "textures"},
    {"TLD", "textures"},
    {"TXD", "textures"},
    {"SULD", "surfaces"},
    {"SUST", "surfaces"},
    {"SURED", "surfaces"},
    {"SUATOM", "surfaces"},
};

// Such as [R2+0x10] or desc[UR4][R2.64], but not the constant c[0x0][0x210].
bool names_address(const sass::Instruction& instruction) {
  return std::ranges::any_of(instruction.operands, [](const std::string& operand) {
    return operand.starts_with('[') || operand.find("desc[") != std::string::npos;
  });
}

bool is_unknown_access(const Operation& operation, const sass::Instruction& instruction) {
  const bool harmless = instruction.name().starts_with("CCTL") || instruction.name() == "QSPC";
  return operation.pipe != Pipe::memory && !harmless && names_address(instruction);
}

bool mentions(const sass::Instruction& instruction, std::string_view name) {
  return std::ranges::any_of(instruction.operands,
                             [&](const std::string& operand) { return operand.find(name) != std::string::npos; });
}

}  // namespace

std::string why_unmodelled(const sass::Code& code, std::string_view ptx, const Rates& rates) {
  for (const Family& family : families) {
    const auto belongs = [&](const sass::Instruction& one) { return one.opcode.starts_with(family.prefix); };
    if (std::ranges::any_of(code, belongs)) return textf("the model does not cover {}", family.name);
  }
  const std::vector<Operation> operations = describe_operations(code, rates);
  const Flow flow = find_flow(code, operations);
  for (std::size_t at = 0; at < code.size(); ++at) {
    if (code[at].opcode.starts_with("CALL.ABS") && ptx.find("__cudaCDP2LaunchDevice") != std::string_view::npos)
      return "the model does not cover kernels that launch others";
    if (is_unknown_access(operations[at], code[at]))
      return textf("the model does not know the machine instruction {}", code[at].name());
    const bool reads_clock = mentions(code[at], "SR_CLOCK") || mentions(code[at], "SR_GLOBALTIMER");
    if (reads_clock && flow.blocks[flow.block_of[at]].loop_depth > 0)
      return "a kernel reads the GPU's clock in a loop, and so sets its own time";
  }
  return "";
}

}  // namespace cudalab::predict
