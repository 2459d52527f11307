// Workers and blocks with their observers attached, and the state of the launch that they add to.
#pragma once

#include "device/sim/exec/block.hpp"
#include "device/sim/observers/counter.hpp"
#include "device/sim/observers/races.hpp"
#include "device/sim/observers/undefined_lanes.hpp"
#include "device/sim/observers/unwritten.hpp"
#include "device/sim/options.hpp"
#include "device/sim/probes/first_nan.hpp"
#include "device/sim/probes/watch.hpp"

namespace cudalab::sim {

struct Runner;

// What some blocks have come to.
struct Totals {
  std::int64_t checked = 0;
  std::int64_t fast = 0;
  std::int64_t work = 0;

  void add(const Totals& more) { *this = {checked + more.checked, fast + more.fast, work + more.work}; }
};

// One launch as it stands.
struct LaunchState {
  LaunchState(GridState& of, const SimulatorOptions& with, const LaunchOptions& and_with)
      : grid(of),
        options(with),
        launch_options(and_with),
        log(of),
        history(of),
        watch(with.probe, of.kernel, of.grid, of.block),
        planned(of.grid.volume()) {}

  // Takes over what the runner's blocks have done.
  void collect(Runner& runner);

  // Passes on what they printed, and tells of the progress.
  void announce();

  // Throws Skip: the block may be endless, or only long.
  [[noreturn]] void give_up(const Block& block) const;

  GridState& grid;
  const SimulatorOptions& options;
  const LaunchOptions& launch_options;
  LaunchLog log;
  GlobalHistory history;
  Watch watch;
  std::string first_nan;
  FootprintMarks marks;
  Totals totals;
  std::int64_t planned;
  bool halted = false;      // a block hung or took too long
  bool lost_track = false;  // unknown data decided where some block's stores went
  bool changed_memory = false;
  bool printed = false;
  bool reached_host_memory = false;
  bool wild_access = false;
};

// A worker, and the observers that all its blocks share.
struct Runner {
  explicit Runner(LaunchState& launch)
      : worker(launch.grid),
        log(launch.grid),
        counter(launch.grid.kernel, log),
        footprint(launch.grid.kernel, launch.marks) {}
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  // Forgets what its blocks have done since they were last collected.
  void discard();

  Worker worker;
  LaunchLog log;
  Counter counter;
  UnwrittenObserver unwritten;
  FootprintObserver footprint;
  VisitLog* postponed_visits = nullptr;
  Totals totals;
};

// A block, and the observers that are its own. The first block of a cluster holds the others, and stands for them.
class WatchedBlock {
 public:
  WatchedBlock(LaunchState& launch, Runner& runner, WatchedBlock* leader = nullptr);

  // Starts the cluster of that number, and counts its blocks among the runner's.
  void start(std::int64_t number, bool checked);
  Block::Outcome run(bool patient = false);
  void abandon(LaunchState& launch);  // it has taken too long, and its part of the work stays unknown

  Block block;

 private:
  void attach_races(Observer& races);

  Runner* runner_;
  std::vector<std::unique_ptr<WatchedBlock>> followers_;
  ClusterTimes cluster_times_;
  std::shared_ptr<Observer> pipeline_races_;  // one for the whole cluster
  std::unique_ptr<Observer> pending_sums_;
  RaceObserver races_;
  std::vector<std::unique_ptr<Observer>> filters_;  // that stand before those searches for races
  UndefinedLaneObserver undefined_lanes_;
  FirstNan first_nan_;
  Observers all_checks_;
  Observers bounds_only_;
  bool checked_ = false;
};

}  // namespace cudalab::sim
