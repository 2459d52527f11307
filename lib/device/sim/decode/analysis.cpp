#include "device/sim/decode/analysis.hpp"

namespace cudalab::sim {

namespace {

void find_runs(DecodedKernel& kernel) {
  std::vector<Instruction>& code = kernel.code;
  for (auto pc = static_cast<std::uint32_t>(code.size()); pc-- > 0;) {
    Instruction& instruction = code[pc];
    const bool ends = instruction.flow != Flow::next || code[pc + 1].is_target;
    instruction.pc = pc;
    instruction.run_end = ends ? pc + 1 : code[pc + 1].run_end;
    instruction.run_work = instruction.work + (ends ? 0 : code[pc + 1].run_work);

    // A copy has a pattern at each end, and a builtin reads its arguments from memory.
    instruction.pattern = kernel.patterns;
    if (instruction.memory.effect != Effect::none || instruction.flow == Flow::call) {
      kernel.patterns += instruction.opcode.starts_with("cp") ? 2 : 1;
    }
    kernel.has_fences = kernel.has_fences || instruction.is_fence || instruction.memory.strength == Strength::ordered;
  }
}

}  // namespace

void analyse(DecodedKernel& kernel) {
  find_runs(kernel);
  find_steering(kernel);
  find_store_targets(kernel);
  find_local_arrays(kernel, kernel.routines.front());  // only its frame always lies at the same place
  find_invariants(kernel);
  for (Routine& routine : kernel.routines) {
    merge_shared_loads(kernel, routine);
    find_updates(kernel, routine);
    find_neighbouring_loads(kernel, routine);
    share_slots(kernel, routine);
  }
  list_straight_runs(kernel);
}

}  // namespace cudalab::sim
