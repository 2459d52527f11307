// Matmul for small, thin and ragged problems: one short launch, on as many SMs as can help.
//
// A product of 400 x 400 x 400 is over in a few microseconds, nearly all of them spent waiting: for each launch, for
// the code itself to arrive from DRAM, and for each load that had to wait for another. So this kernel
//
// - needs no launch before it, since it reads rows however they are aligned (patch.cuh), and none after it;
// - has small tiles, and shares the depth of each: among GROUPS of warps in a block, and on Hopper among the blocks
//   of a cluster (shared_depth.cuh);
// - asks for several steps at once, which is often all of them, and keeps its loop short.
//
//                   <------ TILE_K ------>
//          a step   | 0 | 1 | 2 | 3 | 0 | ...        which group multiplies each SLICE of depths
//
// Small tiles also suit a few rows, where the time goes into reading B once, and a short k, where it goes into writing
// C and an SM should hold many blocks.
//
// Launch: see BlockWork. Shared memory holds up to STAGES stages, and afterwards the sums.
// Watch:  --method direct beside the variant's other methods, as --n goes from 64 to 2048.

#include "matmul/patch.cuh"
#include "matmul/shared_depth.cuh"

#if TENSOR_CORES
#include "matmul/warp_mma.cuh"
#else
#include "matmul/warp_fma.cuh"
#endif

constexpr int WARPS_ACROSS = TILE_N / WARP_N;
constexpr int WARPS_IN_GROUP = TILE_M / WARP_M * WARPS_ACROSS;

extern "C" __global__ void IN_CLUSTERS __launch_bounds__(THREADS, BLOCKS_PER_SM)
    matmul_direct(const Element* __restrict__ a, const Element* __restrict__ b, Element* __restrict__ c, int m, int n,
                  int k) {
  extern __shared__ Stage stages[];

  const BlockWork work(k, 16);
  const unsigned warp = threadIdx.x / 32;
  const int group = warp / WARPS_IN_GROUP;
  WarpSums sums(warp % WARPS_IN_GROUP / WARPS_ACROSS * WARP_M, warp % WARPS_ACROSS * WARP_N, n, k);

  // Fetching runs LEAD depths ahead of multiplying, so the first rounds only fetch.
  constexpr int LEAD = (STAGES - 1) * TILE_K;
  int vacant = 0;
#pragma unroll 1
  for (int start = work.begin - LEAD; start < work.end; start += TILE_K) {
    if (start >= work.begin) {
      wait_for_all_groups_but<STAGES - 2>();
      __syncthreads();  // this step's stage is whole, and everyone has left the one before
    }
    if (start + LEAD < work.end) stages[vacant].start_fetch(a, b, m, n, k, work.top, work.left, start + LEAD, work.end);
    close_group();
    vacant = vacant == STAGES - 1 ? 0 : vacant + 1;

    const int depths = start >= work.begin ? min(TILE_K, work.end - start) : 0;
#pragma unroll 1
    for (int depth = group * SLICE; depth < depths; depth += GROUPS * SLICE) sums.add(stages[vacant], depth);
  }
  __syncthreads();  // everyone has left the stages, which the sums now overwrite

  TileSums& in_shared = reinterpret_cast<TileSums&>(stages[0]);
  sums.put(in_shared, group);
  add_up_and_store<THREADS>(in_shared, c, m, n, work);
}
