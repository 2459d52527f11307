// What a shared-memory load costs when its lanes meet in a bank.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::banks {

Experiment experiment();

}  // namespace cudalab::banks
