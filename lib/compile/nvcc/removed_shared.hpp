// Finding the __shared__ variables that nvcc has optimised away.
//
// It may assume that a kernel has no race. So `if (thread == 0) s = 5; use(s);` becomes `use(5)`, and
// `s = thread; use(s);` becomes `use(thread)`. The mistake is then in the source and not in the PTX.
#pragma once

#include "compile/nvcc/nvcc_build.hpp"

namespace cudalab {

// `module` is what came of compiling `unit`. Most have lost no variable, and then nothing is compiled again.
void add_unoptimised_build(Module& module, const NvccBuild& build, const SourceUnit& unit, int architecture,
                           bool relocatable = false);

}  // namespace cudalab
