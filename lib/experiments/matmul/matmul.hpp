// C = A B for row-major matrices, from the textbook kernel up to tensor cores, against cuBLAS.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::matmul {

Experiment experiment();

}  // namespace cudalab::matmul
