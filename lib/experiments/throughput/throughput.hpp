// The arithmetic rates of an SM, beside those that are published for its chip.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::throughput {

Experiment experiment();

// The B200 and its kin reach their published tensor rate only with tcgen05, which no kernel here uses.
inline bool tensor_peak_is_out_of_reach(const DeviceSpec& spec) { return spec.architecture / 10 == 10; }

}  // namespace cudalab::throughput
