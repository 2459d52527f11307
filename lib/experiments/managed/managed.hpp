// One pointer for the CPU and the GPU: what page migration costs, and how to steer it.
#pragma once

#include "harness/experiment.hpp"

namespace cudalab::managed {

struct Options {
  bool oversubscribe = false;  // allow more managed memory than the GPU has free, which can hang it
};

Experiment experiment(Options options = {});

}  // namespace cudalab::managed
