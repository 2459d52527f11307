// c = a + b: how threads, blocks and grids divide the simplest job.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::vecadd {

Experiment experiment();

}  // namespace cudalab::vecadd
