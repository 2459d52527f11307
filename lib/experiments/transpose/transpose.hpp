// A matrix transpose, from scattered stores to the speed of a copy.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::transpose {

Experiment experiment();

}  // namespace cudalab::transpose
