// The units are those of Nsight Compute's guide to its pipelines; their rates are the Programming Guide's.
#include "predict/code/operation.hpp"

#include <algorithm>
#include <cstdlib>

namespace cudalab::predict {
namespace {

using sass::Instruction;
using Names = std::initializer_list<std::string_view>;

constexpr int schedulers = 4;

bool has_one_of(const Instruction& instruction, Names modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return instruction.has(modifier); });
}

std::int32_t hex_in(std::string_view operand) {
  const std::size_t at = operand.rfind("0x");
  if (at == std::string_view::npos) return 0;
  return static_cast<std::int32_t>(std::strtoll(std::string(operand.substr(at)).c_str(), nullptr, 16));
}

void use(Operation& operation, Pipe pipe, double lanes_per_sm, double latency) {
  operation.pipe = pipe;
  operation.interval = static_cast<float>(warp_size * schedulers / lanes_per_sm);
  operation.latency = static_cast<float>(latency) + operation.interval;
}

std::uint8_t bytes_of(const Instruction& instruction) {
  if (instruction.name() == "LDSM" || instruction.name() == "STSM") {
    return instruction.has("4") ? 16 : instruction.has("2") ? 8 : 4;
  }
  if (instruction.has("256")) return 32;
  if (instruction.has("128")) return 16;
  if (has_one_of(instruction, {"64", "F64", "U64", "S64"})) return 8;
  if (has_one_of(instruction, {"U16", "S16"})) return 2;
  return has_one_of(instruction, {"U8", "S8"}) ? 1 : 4;
}

bool describe_memory(Operation& operation, const Instruction& instruction) {
  struct Kind {
    std::string_view name;
    Role role;
    Space space;
  };
  static constexpr Kind kinds[] = {
      {"LDG", Role::load, Space::global},     {"STG", Role::store, Space::global},
      {"LDS", Role::load, Space::shared},     {"STS", Role::store, Space::shared},
      {"LDSM", Role::load, Space::shared},    {"STSM", Role::store, Space::shared},
      {"LDL", Role::load, Space::local},      {"STL", Role::store, Space::local},
      {"LD", Role::load, Space::none},        {"ST", Role::store, Space::none},
      {"ATOMG", Role::atomic, Space::global}, {"REDG", Role::atomic, Space::global},
      {"RED", Role::atomic, Space::global},   {"ATOMS", Role::atomic, Space::shared},
      {"ATOM", Role::atomic, Space::none},    {"LDGSTS", Role::copy, Space::global},
      {"SHFL", Role::shuffle, Space::shared}, {"MOVM", Role::shuffle, Space::shared},
  };
  const Kind* kind = std::ranges::find(kinds, instruction.name(), &Kind::name);
  if (kind == std::end(kinds)) return false;
  operation.pipe = Pipe::memory;
  operation.role = kind->role;
  operation.space = kind->space;
  operation.bytes = bytes_of(instruction);
  // Before Ampere, a plain load is written LDG.E.SYS.
  operation.skips_l1 =
      instruction.has("BYPASS") || (instruction.has("STRONG") && has_one_of(instruction, {"GPU", "SYS"}));
  operation.on_floats = has_one_of(instruction, {"F32", "F64", "F16x2", "BF16x2", "F32x2", "F32x4"});
  operation.retries = instruction.has("CAST");
  operation.merges_lanes = instruction.has("POPC");
  for (const std::string& operand : instruction.operands) {
    if (kind->space == Space::local && operand.starts_with('[')) operation.number = hex_in(operand);
  }
  return true;
}

// HMMA.16816.F32 multiplies 16 x 8 x 16. The rates of other types go with their widths.
void describe_matrix(Operation& operation, const Instruction& instruction, const Rates& rates) {
  constexpr std::pair<std::string_view, double> shapes[] = {
      {"884", 256},    {"8816", 1024},  {"8832", 2048}, {"1684", 512},   {"1688", 1024},   {"16816", 2048},
      {"16832", 4096}, {"16864", 8192}, {"8x8x4", 256}, {"16x8x4", 512}, {"16x8x8", 1024}, {"16x8x16", 2048}};
  const auto* shape = std::ranges::find_if(shapes, [&](const auto& one) { return instruction.has(one.first); });
  const double products = shape != std::end(shapes) ? shape->second : 2048;
  double rate = rates.mma_per_clock;
  // GeForce cards halve the rate only of sums in fp32.
  constexpr double unhalved_rate = 512;
  if (!instruction.has("F32")) rate = std::max(rate, std::min(2 * rate, unhalved_rate));
  if (instruction.name() == "DMMA") {
    rate = rates.fp64_lanes * (rates.fp64_lanes > 4 ? 2 : 1);
  } else if (instruction.name() != "HMMA") {
    rate *= 2;
  } else if (instruction.has("TF32")) {
    rate /= 2;
  }
  use(operation, Pipe::tensor, warp_size * rate / products, 18);
}

bool describe_control(Operation& operation, const Instruction& instruction) {
  const std::string_view name = instruction.name();
  const std::vector<std::string>& operands = instruction.operands;
  if (is_one_of(name, {"BRA", "BRX", "BRXU", "JMP", "JMX"})) {
    operation.role = Role::branch;
    // BRA.DIV is taken only by a warp that has come apart, and a first operand is one more condition.
    operation.guarded = operation.guarded || operands.size() > 1 || has_one_of(instruction, {"DIV", "CONV"});
  } else if (name == "CALL") {
    operation.role = Role::call;
  } else if (name == "RET") {
    operation.role = Role::ret;
  } else if (is_one_of(name, {"EXIT", "BPT"})) {
    operation.role = Role::exit;
    operation.guarded = operation.guarded || (name == "EXIT" && !operands.empty());
  } else if (name == "BAR") {
    operation.role = instruction.has("ARV") ? Role::arrive : Role::barrier;
    operation.barrier = operands.empty() ? 0 : static_cast<std::uint8_t>(hex_in(operands[0]) % 16);
    operation.number = operands.size() > 1 ? hex_in(operands[1]) / warp_size : 0;
  } else if (name == "UCGABAR_WAIT") {
    operation.role = Role::barrier;
    operation.barrier = 15;
    operation.latency = 250;  // for the other blocks' arrivals to cross the cluster
  } else if (name == "LDGDEPBAR") {
    operation.role = Role::commit_copies;
  } else if (name == "DEPBAR" && operands.size() > 1) {
    operation.role = Role::await_copies;
    operation.number = hex_in(operands[1]);
  } else if (name == "NANOSLEEP") {
    operation.role = Role::sleep;
  } else if (name == "MEMBAR") {
    operation.role = Role::fence;
    operation.skips_l1 = !instruction.has("CTA");
  } else {
    return is_one_of(name, {"NOP", "BSSY", "BSYNC", "BREAK", "WARPSYNC", "YIELD", "DEPBAR", "ERRBAR", "CCTL", "BMOV",
                            "ENDCOLLECTIVE"});
  }
  return true;
}

void describe_arithmetic(Operation& operation, const Instruction& instruction, const Rates& rates) {
  const std::string_view name = instruction.name();
  const bool conversion = is_one_of(name, {"F2F", "F2I", "I2F", "I2I", "FRND"});
  // Where an SM has few fp64 lanes, its schedulers share them, and results take far longer.
  const bool few_fp64 = rates.fp64_lanes < 16;
  if (is_one_of(name, {"FFMA", "FADD", "FMUL", "FFMA32I", "FADD32I", "FMUL32I"})) {
    use(operation, Pipe::fp32, rates.fp32_lanes, 3);
  } else if (is_one_of(name, {"HFMA2", "HADD2", "HMUL2", "FFMA2", "FADD2", "FMUL2"})) {
    use(operation, Pipe::fp32, rates.fp16_lanes, 5);
  } else if (is_one_of(name, {"IMAD", "IMUL", "IDP"})) {
    use(operation, Pipe::multiply, rates.integer_lanes / (has_one_of(instruction, {"WIDE", "HI"}) ? 2 : 1), 3);
  } else if (is_one_of(name, {"DFMA", "DADD", "DMUL", "DSETP", "DMNMX"})) {
    use(operation, Pipe::fp64, rates.fp64_lanes, few_fp64 ? -8 : 6);
  } else if (conversion && has_one_of(instruction, {"F64", "S64", "U64"})) {
    use(operation, Pipe::fp64, std::min(rates.fp64_lanes, rates.special_lanes), few_fp64 ? -8 : 12);
    operation.converts = name == "F2F";
  } else if (conversion || is_one_of(name, {"MUFU", "POPC", "FLO", "BREV", "FCHK"})) {
    use(operation, Pipe::special, rates.special_lanes, 10);
  } else if (name.ends_with("MMA")) {
    describe_matrix(operation, instruction, rates);
  } else if (is_one_of(name, {"LDC", "LDCU"})) {
    use(operation, Pipe::constant, 32, 24);
    if (instruction.operands.size() > 1 && !instruction.operands[1].starts_with("c[0x0]")) {
      use(operation, Pipe::constant, 16, 20);  // the cache serves one address every other clock
      operation.role = Role::load;
      operation.space = Space::constant;
    }
  } else if (is_one_of(name, {"S2R", "S2UR", "B2R", "REDUX", "MATCH"})) {
    use(operation, Pipe::constant, name == "MATCH" ? 4 : 32, 20);
  } else if (name.starts_with('U') || is_one_of(name, {"R2UR", "VOTEU"})) {
    use(operation, Pipe::uniform, 64, 10);
  } else if (name == "VIADD") {
    use(operation, Pipe::multiply, rates.integer_lanes, 3);
  } else {
    use(operation, Pipe::logic, rates.integer_lanes, 10);
  }
}

// The number in "R12", "-R12.reuse" or "|R12|".
int register_in(std::string_view operand) {
  const std::size_t at = operand.find_first_not_of("-|~!");
  if (at == std::string_view::npos || operand.size() < at + 2 || operand[at] != 'R' || operand[at + 1] == 'Z')
    return -1;
  return static_cast<int>(std::strtol(std::string(operand.substr(at + 1)).c_str(), nullptr, 10));
}

// Even and odd registers lie in two banks. An operand marked `reuse` stays at hand for the next instruction that wants
// it in the same place. See Huerta and others, arXiv 2503.20481.
void count_reads(Operation& operation, const Instruction& instruction, std::array<std::array<int, 2>, 3>& kept) {
  if (operation.pipe != Pipe::fp32 && operation.pipe != Pipe::multiply && operation.pipe != Pipe::logic) return;
  std::size_t place = 0;
  for (std::size_t at = 1; at < instruction.operands.size() && place < kept.size(); ++at) {
    const std::string& operand = instruction.operands[at];
    if (operand.starts_with('P') || operand.starts_with("!P")) continue;
    std::array<int, 2>& at_hand = kept.at(place++);
    const int number = register_in(operand);
    if (number < 0) continue;
    const auto bank = static_cast<std::size_t>(number % 2);
    ++operation.reads.at(bank);
    if (at_hand.at(bank) != number) ++operation.reads_with_reuse.at(bank);
    at_hand.at(bank) = operand.find(".reuse") != std::string::npos ? number : -1;
  }
}

}  // namespace

std::vector<Operation> describe_operations(const sass::Code& code, const Rates& rates) {
  std::vector<Operation> operations;
  operations.reserve(code.size());
  std::array<std::array<int, 2>, 3> kept{{{-1, -1}, {-1, -1}, {-1, -1}}};
  for (const Instruction& instruction : code) {
    Operation operation{.control = instruction.control, .guarded = instruction.guarded};
    if (!describe_memory(operation, instruction) && !describe_control(operation, instruction)) {
      describe_arithmetic(operation, instruction, rates);
    }
    const bool one_pipe = operation.pipe == Pipe::multiply && rates.fp32_lanes <= rates.integer_lanes;
    operation.holds = one_pipe ? Pipe::fp32 : operation.pipe;
    count_reads(operation, instruction, kept);
    operations.push_back(operation);
  }
  return operations;
}

}  // namespace cudalab::predict
