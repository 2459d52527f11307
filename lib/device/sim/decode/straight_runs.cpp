#include <algorithm>
#include <map>

#include "device/sim/decode/analysis.hpp"
#include "device/sim/vector/vectors.hpp"

namespace cudalab::sim {
namespace {

// The handlers in loops get their sites first, in case there are too few for all.
std::map<Handler, int> choose_call_sites(const DecodedKernel& kernel, const RunHandlers& handlers) {
  std::map<Handler, int> sites;
  for (const Handler handler : handlers.inlined) sites.emplace(handler, sites.size());
  int others = 0;
  for (const bool in_loop : {true, false}) {
    for (const Instruction& instruction : kernel.code) {
      if (instruction.in_loop != in_loop || instruction.invariant || sites.contains(instruction.run)) continue;
      sites[instruction.run] = static_cast<int>(handlers.inlined.size()) + others++ % open_call_sites;
    }
  }
  return sites;
}

void link(DecodedKernel& kernel, StraightRun& run) {
  const Instruction& last = *run.last;
  const auto way_to = [&](std::uint32_t pc) {
    const Instruction& next = kernel.code[pc];
    return StraightRun::Way{&kernel.runs[next.straight_run], rank_after(last, next)};
  };
  if (last.flow == Flow::next) run.ways.fill(way_to(last.pc + 1));
  if (last.flow != Flow::branch) return;
  run.ways = {way_to(last.pc + 1), way_to(last.targets[0])};
  if (last.guard_negated) std::swap(run.ways[0], run.ways[1]);
}

}  // namespace

void list_straight_runs(DecodedKernel& kernel) {
  const RunHandlers& handlers = run_handlers();
  const std::map<Handler, int> sites = choose_call_sites(kernel, handlers);
  std::vector<HandlerCall>& calls = kernel.handler_calls;
  calls.reserve(kernel.code.size());  // so that they stay where they are

  for (std::uint32_t pc = 0; pc < kernel.code.size();) {
    const Instruction& first = kernel.code[pc];
    const std::size_t calls_before = calls.size();
    for (; pc < first.run_end; ++pc) {
      Instruction& instruction = kernel.code[pc];
      instruction.straight_run = static_cast<std::uint32_t>(kernel.runs.size());
      if (instruction.invariant || instruction.flow != Flow::next) continue;
      calls.push_back({&instruction, instruction.guard ? handlers.guarded_site : sites.at(instruction.run)});
    }
    kernel.runs.push_back({std::span(calls).subspan(calls_before), &kernel.code[pc - 1], first.run_work});
  }
  for (StraightRun& run : kernel.runs) link(kernel, run);
}

}  // namespace cudalab::sim
