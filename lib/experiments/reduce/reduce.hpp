// Many values into one: atomics, trees, shuffles and a single launch, against CUB.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::reduce {

Experiment experiment();

}  // namespace cudalab::reduce
