// A one-dimensional window sum: what shared memory buys, and what its barrier costs.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::stencil {

Experiment experiment();

// The launch of `stencil(const float* in, float* out, long long n)`, with one output per thread.
Launch thread_per_output(const Bench& bench, const Kernel& kernel);

// BLOCK and RADIUS, which every kernel of that form is compiled with.
Constants constants(const Bench& bench);

}  // namespace cudalab::stencil
