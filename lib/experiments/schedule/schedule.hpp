// Which SM ran each block of a grid, and when.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::schedule {

Experiment experiment();

}  // namespace cudalab::schedule
