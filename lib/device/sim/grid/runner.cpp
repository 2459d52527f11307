#include "device/sim/grid/runner.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/sim/hopper/pending_sums.hpp"
#include "device/sim/hopper/pipeline_races.hpp"
#include "device/sim/observers/own_loads.hpp"

namespace cudalab::sim {

void LaunchState::collect(Runner& runner) {
  runner.counter.flush();
  log.take_from(runner.log);
  totals.add(std::exchange(runner.totals, {}));
  changed_memory = changed_memory || runner.worker.changes > 0;
  reached_host_memory = reached_host_memory || runner.worker.reached_host_memory;
  wild_access = wild_access || runner.worker.wild_access;
}

void LaunchState::announce() {
  for (const std::string& text : log.take_printed()) {
    printed = true;
    if (options.print) options.print(text);
  }
  if (options.progress) options.progress(totals.checked + totals.fast, planned);
}

void LaunchState::give_up(const Block& block) const {
  const Site& site = grid.kernel.sites[block.culprit().value_or(Actor{}).site];
  throw Skip(
      textf("the simulator gave up on the loop at {}:{}, which is endless or only very long: no thread has ended or "
            "reached new memory in about {} warp instructions.{}",
            site.file, site.line, compact_count(grid.idle_budget), options.full ? "" : " --full waits longer."),
      ExitCode::unavailable);
}

void Runner::discard() {
  counter.flush();
  log.clear();
  totals = {};
  worker.wild_access = false;
}

WatchedBlock::WatchedBlock(LaunchState& launch, Runner& runner, WatchedBlock* leader)
    : block(runner.worker),
      runner_(&runner),
      races_(launch.history, runner.postponed_visits, runner.log, (leader != nullptr ? leader : this)->cluster_times_),
      first_nan_(launch.first_nan) {
  bounds_only_.attach(runner.log);
  for (Observer* observer : std::initializer_list<Observer*>{&runner.log, &runner.counter, &runner.unwritten})
    all_checks_.attach(*observer);
  attach_races(races_);
  all_checks_.attach(undefined_lanes_);
  if (launch.launch_options.footprint != nullptr) all_checks_.attach(runner.footprint);
  for (Observers* observers : {&all_checks_, &bounds_only_}) {
    if (launch.watch.has_line()) observers->attach(launch.watch);
    if (launch.options.probe.first_nan) observers->attach(first_nan_);
  }

  const DecodedKernel& kernel = launch.grid.kernel;
  if (kernel.has_pipelines) {
    pipeline_races_ = leader != nullptr ? leader->pipeline_races_ : std::make_shared<PipelineRaces>(launch.grid);
    attach_races(*pipeline_races_);
  }
  if (kernel.has_wgmma) {
    pending_sums_ = std::make_unique<PendingSums>(kernel);
    all_checks_.attach(*pending_sums_);
  }
  while (leader == nullptr && std::ssize(block.cluster()) < launch.grid.cluster.volume()) {
    block.lead(followers_.emplace_back(std::make_unique<WatchedBlock>(launch, runner, this))->block);
  }
}

void WatchedBlock::attach_races(Observer& races) {
  const bool unoptimised = !block.grid().kernel.removed_shared.empty();
  all_checks_.attach(unoptimised ? *filters_.emplace_back(std::make_unique<WithoutOwnLoads>(races)) : races);
}

void WatchedBlock::start(std::int64_t number, bool checked) {
  constexpr std::int64_t start_work = 8;
  checked_ = checked;
  ++(checked ? runner_->totals.checked : runner_->totals.fast);
  runner_->totals.work += start_work;
  block.start(block_of(block.grid(), number, block.rank()), checked ? all_checks_ : bounds_only_);
  for (const auto& follower : followers_) follower->start(number, checked);
}

Block::Outcome WatchedBlock::run(bool patient) {
  const std::int64_t before = block.work;
  const Block::Outcome outcome = block.run(patient);
  runner_->totals.work += block.work - before;
  return outcome;
}

void WatchedBlock::abandon(LaunchState& launch) {
  (checked_ ? runner_->totals.checked : runner_->totals.fast) -= std::ssize(block.cluster());
  launch.halted = launch.lost_track = launch.grid.abandoned = true;
}

}  // namespace cudalab::sim
