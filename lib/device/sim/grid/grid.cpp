#include "device/sim/grid/grid.hpp"

#include <algorithm>

#include "compile/nvcc/symbols.hpp"
#include "core/interrupt.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/sim/grid/opening.hpp"
#include "device/sim/grid/resident.hpp"
#include "device/sim/grid/threads.hpp"
#include "device/sim/grid/unoptimised.hpp"

namespace cudalab::sim {
namespace {

// Rounds start short, since one that is undone was wasted, and grow so that starting threads costs little beside them.
constexpr std::int64_t shortest_round = 100'000;
constexpr std::int64_t longest_round = 6'400'000;

std::string time_text(double seconds) {
  if (seconds < 100) return textf("about {:.0f} s", seconds);
  return seconds < 6000 ? textf("about {:.0f} min", seconds / 60) : textf("about {:.0f} hours", seconds / 3600);
}

// Its plans count clusters, which are single blocks in most launches.
class GridRun {
 public:
  GridRun(LaunchState& state, const Launch& launch)
      : state_(state), launch_(launch), runner_(state), block_(std::make_unique<WatchedBlock>(state, runner_)) {}
  GridRun(const GridRun&) = delete;
  GridRun& operator=(const GridRun&) = delete;

  // The first block shows what a block costs, and so whether all of them can run.
  void run() {
    const SimulatorOptions& options = state_.options;
    const std::int64_t total = launch_.grid.volume() / cluster_;
    run_in_order({{0, 0, 1}, options.fast ? 0 : 1}, 0, 1);
    const std::int64_t cost = std::max<std::int64_t>(state_.totals.work, 1);
    const bool finishes =
        options.finish_only.empty() || std::ranges::count(options.finish_only, launch_.kernel.module()->source) > 0;
    const std::int64_t finish_budget = finishes ? options.finish_budget : 0;
    BlockPlan plan = plan_blocks(total, cost, options, finish_budget, launch_.cooperative || waits_);
    state_.grid.sampled = plan.sampled;
    state_.planned = (plan.blocks.count + 1) * cluster_;
    if (plan.sampled && finish_budget > 0 && options.will_sample && !state_.halted) {
      const double seconds = static_cast<double>(cost) * static_cast<double>(total) / work_per_second / core_count();
      options.will_sample(textf(
          "{} is too large to finish, so {} of its {} will run. On this machine --fast would take {}, and --full {}.",
          demangle(launch_.kernel.info().name).name, with_commas(state_.planned), counted(total * cluster_, "block"),
          time_text(seconds / 3), time_text(seconds)));
    }

    std::int64_t next = run_plan(plan, 0);
    if (next < plan.blocks.count && !plan.sampled && plan.work_limit < finish_budget) {
      plan = {plan.blocks, total, 2 * finish_budget};
      next = run_plan(plan, next);
    }
    if (!waits_ && !state_.halted && next < plan.blocks.count) {
      state_.grid.sampled = true;
      plan.work_limit = INT64_MAX;
      next = run_in_order(plan, plan.blocks.count - 1, plan.blocks.count);
    }
    if (waits_) {
      const std::int64_t places =
          resident_blocks(state_.grid.spec, launch_.kernel, launch_.block.volume(), launch_.shared_bytes);
      run_resident(state_, runner_, std::move(block_), plan, next, std::max<std::int64_t>(places / cluster_, 1));
    }
  }

  void collect() {
    state_.collect(runner_);
    state_.announce();
  }

 private:
  [[nodiscard]] bool may_go_on(const BlockPlan& plan) const {
    return !waits_ && !state_.halted && state_.totals.work + runner_.totals.work <= plan.work_limit;
  }

  // Both return the index after the last block that they started.
  std::int64_t run_plan(const BlockPlan& plan, std::int64_t next) {
    const int threads = state_.options.threads > 0 ? state_.options.threads : core_count();
    const bool needs_order = threads == 1 || plan.sampled || state_.grid.kernel.uses_heap;
    std::int64_t round = shortest_round;
    std::int64_t penalty = 4 * shortest_round;
    while (next < plan.blocks.count && may_go_on(plan)) {
      const std::int64_t cost =
          std::max<std::int64_t>(state_.totals.work * cluster_ / (state_.totals.checked + state_.totals.fast), 1);
      const std::int64_t left = plan.blocks.count - next;
      if (needs_order || left == 1 || left < shortest_round / cost) return run_in_order(plan, next, plan.blocks.count);

      if (!rounds_) rounds_.emplace(state_, threads);
      const Rounds::Outcome outcome = rounds_->run(plan, next, cost, round);
      if (outcome.stands) {
        next = outcome.end;
        round = std::min(4 * round, longest_round);
      } else {
        next = run_in_order(plan, next, std::min(std::max(outcome.end, next + 1 + penalty / cost), plan.blocks.count));
        round = shortest_round;
        penalty *= 4;
      }
    }
    return next;
  }

  std::int64_t run_in_order(const BlockPlan& plan, std::int64_t next, std::int64_t end) {
    for (; next < end && may_go_on(plan); ++next) {
      block_->start(plan.blocks[next], plan.checks(plan.blocks[next]));
      settle(block_->run());
      if (runner_.totals.work > 10 * shortest_round) collect();
    }
    collect();
    return next;
  }

  void settle(Block::Outcome outcome) {
    Block& block = block_->block;
    if (block.tainted && state_.grid.kernel.data_chooses_accesses) state_.lost_track = true;
    if (outcome == Block::Outcome::too_long) {
      block_->abandon(state_);
    } else if (outcome == Block::Outcome::finished || block.tainted) {
      return;  // a block that has read unknown data may be waiting for one that was skipped
    } else if (outcome == Block::Outcome::idle) {
      state_.give_up(block);
    } else if (block.listens_to_grid()) {
      waits_ = true;
    } else {
      block.report_hang();
      state_.halted = true;
    }
  }

  LaunchState& state_;
  const Launch& launch_;
  std::int64_t cluster_ = state_.grid.cluster.volume();
  Runner runner_;
  std::unique_ptr<WatchedBlock> block_;
  std::optional<Rounds> rounds_;
  bool waits_ = false;  // the block in hand waits for another
};

Observation observation_of(const LaunchState& state, const Launch& launch) {
  Counts counts{.blocks_simulated = state.totals.checked,
                .blocks_total = launch.grid.volume(),
                .lines = state.log.lines(),
                .blocks_fast = state.totals.fast};
  for (const LineTally& line : counts.lines) counts.total += line.tally;
  Observation observation{launch.kernel.info().name, std::move(counts), state.log.hazards(), state.wild_access};
  if (state.watch.has_line()) observation.notes = state.watch.notes();
  if (!state.first_nan.empty()) observation.notes.push_back(state.first_nan);
  if (state.totals.fast > 0) {
    observation.notes.emplace_back(
        state.totals.checked == 0
            ? "Launches with no checked block ran with bounds checks only, as --fast and the later rounds of a timing "
              "loop do. Races and reads of unwritten memory were not looked for there, and nothing was counted."
            : "Some launches were too large to check whole. All their blocks ran, and those that were checked and "
              "counted are spread over the grid. --full checks them all.");
  }
  if (state.history.forgot()) {
    observation.notes.push_back(
        textf("The search for races remembers the last {} of a launch's writable memory, and a launch used more. A "
              "race between "
              "accesses that lie further apart than that would go unseen.",
              bytes_text(GlobalHistory::covered_bytes)));
  }
  return observation;
}

}  // namespace

GridOutcome run_grid(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch,
                     const SimulatorOptions& options, const LaunchOptions& launch_options) {
  const UnoptimisedCheck unoptimised(kernel, memory, spec, launch, options);
  GridState grid = open_grid(kernel, memory, spec, launch);
  grid.children = launch_options.children;
  grid.idle_budget = options.patience();
  grid.block_budget = options.full || options.fast ? INT64_MAX : options.block_budget;
  // Such a block is slow to run, and with unknown inputs it gives neither an answer to verify nor a predicted time.
  if (kernel.has_wgmma) grid.tainted_block_budget = options.sample_budget;
  LaunchState state(grid, options, launch_options);
  GridOutcome outcome;
  {
    GridRun run(state, launch);
    try {
      run.run();
    } catch (...) {
      outcome.error = std::current_exception();
    }
    run.collect();
  }
  outcome.observation = observation_of(state, launch);
  unoptimised.add_to(outcome.observation);
  const bool incomplete = outcome.observation.counts.sampled() || state.lost_track;
  close_grid(grid, incomplete && !outcome.error);
  if (launch_options.footprint != nullptr) *launch_options.footprint = state.marks.footprint();

  const bool changed = state.changed_memory || incomplete || outcome.error || kernel.uses_heap;
  memory.version += changed ? 1 : 0;
  outcome.work = state.totals.work;
  outcome.was_idle = !changed && !state.reached_host_memory && !state.printed && !state.halted;
  return outcome;
}

void run_dry(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch,
             std::span<const std::int64_t> blocks, std::int64_t work_per_block, Observer& observer) {
  constexpr std::int64_t short_slice = 256;  // so that the warps of a block that is cut short have come about as far
  GridState grid = open_grid(kernel, memory, spec, launch);
  grid.idle_budget = INT64_MAX;
  grid.block_budget = work_per_block * grid.cluster.volume();
  grid.slice_work = short_slice;
  Worker worker(grid);
  worker.mode = Worker::Mode::dry;
  Observers observers;
  observers.attach(observer);

  // The rest of a block's cluster runs with it, unobserved.
  const Observers none;
  std::deque<Block> cluster;
  Block& leader = cluster.emplace_back(worker);
  while (std::ssize(cluster) < grid.cluster.volume()) leader.lead(cluster.emplace_back(worker));

  for (const std::int64_t number : blocks) {
    if (interrupt_requested()) break;
    const Block* observed = &leader;
    for (Block& block : cluster) {
      const std::int64_t own = block_of(grid, cluster_of(grid, number), block.rank());
      block.start(own, own == number ? observers : none);
      if (own == number) observed = &block;
    }
    bool finished = false;
    try {
      finished = leader.run() == Block::Outcome::finished;
    } catch (const Error&) {       // NOLINT(bugprone-empty-catch): the real launch will meet the fault, and report it
    } catch (const NeedsOrder&) {  // NOLINT(bugprone-empty-catch): the block went where it could not be undone
    }
    if (!finished && !observers.of(Event::blocks).empty()) observer.block_ended(*observed, false);
  }
  Claims::undo(std::array{&worker.claims});
  close_grid(grid, false);
}

}  // namespace cudalab::sim
