// How long a tiling should take. The estimate knows no shape by its sizes, and only ranks one choice against another.
#pragma once

#include "experiments/matmul/tiling.hpp"

namespace cudalab::matmul {

// What sets one kernel apart from another. Times are in clocks.
struct Costs {
  double launch;
  double start;         // of each wave of blocks
  double step;          // of one block along k, however little there is to do in it
  double product;       // the arithmetic's time, over what it would be at the peak
  double operand;       // the same for reading shared memory, times 1 / warp_m + 1 / warp_n
  double fetch;         // for each byte that a block fetches
  double ragged_fetch;  // on top, where its rows are misaligned
  double store;         // for each byte of its sums
  double ragged_store;  // on top, for each output of an SM where C's rows are misaligned
  double warps;         // an SM with this many warps has 70% of its full speed
  double cluster;       // what a launch in clusters adds
};

extern const Costs tuned_costs;
extern const Costs direct_fma_costs;
extern const Costs cluster_costs;
extern const Costs swapped_costs;  // of cluster.cu, for tf32
extern const Costs deep_costs;
extern const Costs direct_mma_costs;
extern const Costs mma_costs;
extern const Costs split_costs;

double estimated_clocks(const DeviceSpec& spec, const Operands& given, const Tiling& tiling);

}  // namespace cudalab::matmul
