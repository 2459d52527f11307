// How long one load takes at each level of memory, and how many in flight hide it.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::latency {

Experiment experiment();

}  // namespace cudalab::latency
