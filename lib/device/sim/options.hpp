// How much the simulator runs and checks, and whom it tells.
#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "core/probe_options.hpp"
#include "device/sim/observers/footprint.hpp"

namespace cudalab {

// Budgets count work: one for a warp's addition, five for its load, and so on. One core checks about this much in a
// second, and does about three times as much with bounds checks only.
inline constexpr std::int64_t work_per_second = 100'000'000;

// What `run` and users' kernels may spend on finishing a launch: about two minutes on two cores.
inline constexpr std::int64_t work_to_finish = 720 * work_per_second;

struct SimulatorOptions {
  bool full = false;  // check every block, however long that takes
  bool fast = false;  // run every block, with bounds checks only
  // Called by one thread at a time, many times a launch. The total is the number of blocks that will run.
  std::function<void(std::int64_t blocks_done, std::int64_t blocks_total)> progress;

  // A launch that takes more work than this is not checked whole, unless `full` is set.
  std::int64_t whole_launch_budget = work_per_second / 5;
  // Up to this much, a quarter of that is checked, and the other blocks run with bounds checks only.
  std::int64_t finish_budget = 0;
  std::vector<std::string> finish_only;  // if it names any source files, only their kernels are finished
  // Beyond both, it is sampled and spends this. Its first, middle and last blocks run even when they cost more.
  std::int64_t sample_budget = work_per_second / 25;
  // A block that takes more than this ends its launch, which then counts as sampled, with all its results unknown.
  std::int64_t block_budget = INT64_MAX;

  // The simulator gives up after this much work in which no thread ends or reaches new memory. `full` allows 20 times
  // as much.
  std::int64_t idle_budget = 5 * work_per_second;
  [[nodiscard]] std::int64_t patience() const { return idle_budget * (full ? 20 : 1); }

  bool cheap_repeats = false;  // see grid/repeats.hpp
  ProbeOptions probe;

  int threads = 0;  // that run blocks; 0 for one on each core. The results do not depend on it.

  // Receives the text of each printf, in the same order on every run, before the launch returns. Empty: it is dropped.
  std::function<void(std::string_view text)> print;

  // Told before a launch is sampled because it is too large to finish, with how long it would take.
  std::function<void(const std::string& text)> will_sample;

  // Receives what the simulator could not look at, and what the probes saw. Each text comes once.
  std::function<void(const std::string& text)> note;
};

// For a user's own program, of which every launch should be finished.
SimulatorOptions options_for_programs();

namespace sim {
class Children;
}

struct LaunchOptions {
  sim::Footprint* footprint = nullptr;  // is filled in

  // Called when the launch can go on only if the host changes pinned or managed memory, while no block runs. It may
  // copy, fill and allocate, but not launch. True: look again.
  std::function<bool()> wait_for_host;

  sim::Children* children = nullptr;  // the simulator's own: where launches from the kernel go
};

}  // namespace cudalab
