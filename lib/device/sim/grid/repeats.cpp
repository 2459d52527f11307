#include "device/sim/grid/repeats.hpp"

#include "device/sim/grid/opening.hpp"

namespace cudalab::sim {
namespace {

constexpr std::size_t most_series = 256;
constexpr int checked_at_least = 2;

// Where data chooses the addresses, each repeat may do something new, so checks go on for as long as they are cheap.
constexpr std::int64_t checked_work_when_data_chooses = 12 * work_per_second;
constexpr std::int64_t checked_work_otherwise = work_per_second / 10;

}  // namespace

GridOutcome Repeats::run(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch,
                         const SimulatorOptions& options, const LaunchOptions& launch_options) {
  const auto [grid, block] = std::pair(launch.grid, launch.block);
  const Shape cluster = launch.cluster.value_or(Shape{});
  const Key key{
      &kernel,
      {grid.x, grid.y, grid.z, block.x, block.y, block.z, launch.shared_bytes, cluster.x, cluster.y, cluster.z},
      pack_parameters(kernel, launch)};
  if (series_.size() == most_series && !series_.contains(key)) series_.clear();
  Series& series = series_[key];
  Footprint* const footprint = launch_options.footprint;
  const bool same_accesses = !kernel.data_chooses_accesses;
  const bool knows_footprint = footprint == nullptr || series.footprint;

  if (series.idle_at == memory.version && knows_footprint) {
    if (footprint != nullptr) *footprint = same_accesses || series.idle_was_checked ? *series.footprint : Footprint();
    return {.observation = series.when_idle, .was_idle = true};
  }

  const bool checked_enough =
      series.checked >= checked_at_least && knows_footprint && !options.full && !options.probe.any() &&
      series.checked_work >= (same_accesses ? checked_work_otherwise : checked_work_when_data_chooses);
  SimulatorOptions chosen = options;
  chosen.fast = options.fast || (checked_enough && !series.observation.counts.sampled());
  GridOutcome outcome = run_grid(kernel, memory, spec, launch, chosen, launch_options);
  if (chosen.fast == options.fast) {
    ++series.checked;
    series.checked_work += outcome.work;
    series.observation = outcome.observation;
    series.footprint = footprint != nullptr ? std::optional(*footprint) : std::nullopt;
  } else if (same_accesses && !outcome.error && outcome.observation.hazards.empty()) {
    outcome.observation = series.observation;
    outcome.observation.notes.emplace_back(
        "Some launches repeat an earlier one whose addresses and branches do not depend on data. They ran with bounds "
        "checks only, and show that launch's counts and hazards.");
    if (footprint != nullptr) *footprint = *series.footprint;
  }

  // The first launch may have found bytes unwritten that it then wrote, which the second would not.
  series.idle_at =
      outcome.was_idle && series.checked >= checked_at_least ? std::optional(memory.version) : std::nullopt;
  if (series.idle_at) series.when_idle = outcome.observation;
  series.idle_was_checked = chosen.fast == options.fast;
  return outcome;
}

}  // namespace cudalab::sim
