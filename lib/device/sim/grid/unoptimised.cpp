#include "device/sim/grid/unoptimised.hpp"

#include <algorithm>

#include "compile/nvcc/symbols.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/sim/grid/opening.hpp"
#include "device/sim/grid/runner.hpp"
#include "device/sim/grid/sampling.hpp"

namespace cudalab::sim {
namespace {

// Whether the cluster ran to its end. A fault or a hang is left for the real launch to report.
bool finishes(WatchedBlock& block, std::int64_t cluster) {
  block.start(cluster, true);
  try {
    return block.run() == Block::Outcome::finished;
  } catch (const Error&) {
    return false;
  } catch (const NeedsOrder&) {  // it went where it could not be undone
    return false;
  }
}

bool is_same_mistake(const Hazard& one, const Hazard& other) {
  const auto lines = [](const Hazard& of) { return std::minmax({of.line, of.other_line.value_or(of.line)}); };
  return one.kind == other.kind && one.file == other.file && lines(one) == lines(other);
}

}  // namespace

UnoptimisedCheck::UnoptimisedCheck(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec,
                                   const Launch& launch, const SimulatorOptions& options) {
  if (options.fast) return;
  if (!kernel.why_no_unoptimised.empty()) {
    note_ = "The compiler has optimised away a __shared__ variable, whose use could not be checked: " +
            kernel.why_no_unoptimised;
  }
  if (kernel.unoptimised == nullptr) return;
  GridState grid = open_grid(*kernel.unoptimised, memory, spec, launch);
  grid.idle_budget = options.patience();
  grid.block_budget = options.full ? INT64_MAX : options.whole_launch_budget;
  const std::string_view shortfall = run(grid, options);
  close_grid(grid, false);
  if (shortfall.empty()) return;
  note_ = textf(
      "The compiler has optimised away a __shared__ variable of {}. Its use was checked in an unoptimised build, {}",
      demangle(launch.kernel.info().name).name, shortfall);
}

std::string_view UnoptimisedCheck::run(GridState& grid, const SimulatorOptions& options) {
  const SimulatorOptions without_probes;
  const LaunchOptions plain;
  LaunchState state(grid, without_probes, plain);
  Runner runner(state);
  runner.worker.mode = Worker::Mode::dry;
  WatchedBlock block(state, runner);

  bool going = finishes(block, 0);
  const BlockPlan plan = plan_blocks(grid.grid.volume() / grid.cluster.volume(), runner.totals.work, options, 0, false);
  for (std::int64_t at = 0; going && at < plan.blocks.count; ++at)
    going = runner.totals.work <= plan.work_limit && finishes(block, plan.blocks[at]);
  Claims::undo(std::array{&runner.worker.claims});

  hazards_ = runner.log.hazards();
  if (!going) return "which could not run to its end.";
  return plan.sampled ? "in some of the blocks. --full checks them all." : "";
}

void UnoptimisedCheck::add_to(Observation& real) const {
  for (Hazard hazard : hazards_) {
    if (std::ranges::any_of(real.hazards, [&](const Hazard& known) { return is_same_mistake(known, hazard); }))
      continue;
    hazard.detail +=
        ". The compiler has optimised this variable away, which hides the mistake until the code or the "
        "compiler changes";
    real.hazards.push_back(std::move(hazard));
  }
  if (!note_.empty()) real.notes.push_back(note_);
}

}  // namespace cudalab::sim
