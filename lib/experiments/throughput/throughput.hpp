// The arithmetic rates of an SM, beside those that are published for its chip.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::throughput {

Experiment experiment();

}  // namespace cudalab::throughput
