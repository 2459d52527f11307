// The methods `direct` and `deep`, in which the blocks of a cluster share a tile's depth. See kernels/shared_depth.cuh.
#pragma once

#include "experiments/matmul/tiling.hpp"

namespace cudalab::matmul {

// Adds the tilings of those that are to be considered. The user's flags select among a method's tiles, and Skip is
// thrown if they leave none.
void add_shared_depth_tilings(const Planner& planner, std::vector<Tiling>& tilings);

Plan plan_shared_depth(Planner& planner, const Tiling& tiling);

}  // namespace cudalab::matmul
