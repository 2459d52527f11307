// The parts of the matmul ladder, from the bottom up.
#pragma once

#include <vector>

#include "harness/experiment.hpp"

namespace cudalab::matmul {

Variant cublas();

}  // namespace cudalab::matmul
