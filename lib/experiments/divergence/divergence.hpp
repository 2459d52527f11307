// The same branches, taken within warps and between them.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::divergence {

Experiment experiment();

}  // namespace cudalab::divergence
