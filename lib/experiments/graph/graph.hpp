// Many short kernels: what a launch costs, and when a CUDA graph repays its set-up.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::graph {

Experiment experiment();

// After how many launches a graph has saved its set-up time. Absent when it saves nothing beyond noise.
std::optional<std::int64_t> launches_to_pay_off(double setup_ms, double graph_launch_ms, double stream_launch_ms);

}  // namespace cudalab::graph
