// Running one launch, from its first block to its Observation.
#pragma once

#include <exception>
#include <span>

#include "device/sim/exec/grid_state.hpp"
#include "device/sim/options.hpp"

namespace cudalab::sim {

struct GridOutcome {
  Observation observation;   // of the blocks that ran
  std::exception_ptr error;  // what ended the launch early: a fault, a missing instruction or Ctrl-C
  std::int64_t work = 0;
  // Whether the launch would do nothing if it came again on memory as it left it.
  bool was_idle = false;
};

GridOutcome run_grid(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch,
                     const SimulatorOptions& options, const LaunchOptions& launch_options);

// See Simulator::dry_run.
void run_dry(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch,
             std::span<const std::int64_t> blocks, std::int64_t work_per_block, Observer& observer);

}  // namespace cudalab::sim
