// What the pattern of a warp's addresses does to the bandwidth of global memory.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::coalesce {

Experiment experiment();

}  // namespace cudalab::coalesce
