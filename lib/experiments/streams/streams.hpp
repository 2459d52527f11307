// A copy, compute, copy pipeline: how much of it can overlap, and the rules by which streams run.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::streams {

Experiment experiment();

}  // namespace cudalab::streams
