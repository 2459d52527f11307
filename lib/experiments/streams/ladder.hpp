// The parts of the streams experiment.
#pragma once

#include <string>
#include <vector>

#include "harness/experiment.hpp"

namespace cudalab::streams {

// Ways to issue the pipeline. The last is the baseline.
std::vector<Variant> pipeline_variants();

// Rows that watch the scheduler, and leave the pipeline alone.
std::vector<Variant> scheduling_variants();

void explain(Report& report);

}  // namespace cudalab::streams
