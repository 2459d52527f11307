// Many values into one: atomics, trees, shuffles and a single launch, against CUB.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::reduce {

Experiment experiment();

// BLOCK, ELEMENT and OP, which every kernel is compiled with.
Constants constants(const Bench& bench);

// Gives the output the value that changes nothing, for a kernel that folds into it with atomics.
Step start_from_identity(Bench& bench);

}  // namespace cudalab::reduce
