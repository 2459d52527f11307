// The parts of the matmul ladder, from the bottom up.
#pragma once

#include <vector>

#include "harness/experiment.hpp"

namespace cudalab::matmul {

// From `naive` to `tuned`, for f32.
std::vector<Variant> cuda_core_steps();

// `wmma` and `mma`, for the other types.
std::vector<Variant> tensor_core_steps();

// From `wgmma` to `cluster`, and `split` for f32.
std::vector<Variant> hopper_steps();

Variant cublas();

}  // namespace cudalab::matmul
