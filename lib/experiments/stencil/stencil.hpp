// A one-dimensional window sum: what shared memory buys, and what its barrier costs.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::stencil {

Experiment experiment();

}  // namespace cudalab::stencil
