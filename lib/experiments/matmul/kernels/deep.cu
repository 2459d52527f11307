// Matmul on Hopper for a small C: the blocks of a cluster share the depth of one tile.
//
// `cluster` needs 132 large tiles to keep every SM busy, or else a second launch to add up the parts of k. This is the
// ring of `producer` with the ending of direct.cu, in which the blocks add their parts through each other's shared
// memory (shared_depth.cuh). Its producer is a single warp and its ring can be short, so that an SM holds several
// blocks, and one stores its tile while another multiplies.
//
// Launch: see BlockWork. A warpgroup for each 64 rows, and one more warp.
// Watch:  --method deep with --split-k 1,2,4,8, at --m 512 --n 512 --k 8192.

#include "matmul/early_start.cuh"
#include "matmul/ring.cuh"
#include "matmul/shared_depth.cuh"

static_assert(sizeof(TileSums) <= STAGES * sizeof(Stage), "the sums do not fit in the stages. Try more --stages.");

extern "C" __global__ void IN_CLUSTERS __launch_bounds__(PRODUCER_THREAD + 32, BLOCKS_PER_SM)
    matmul_deep(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, Element* c, int m, int n,
                int k) {
  Ring& ring = dynamic_shared<Ring>();
  if (threadIdx.x == PRODUCER_THREAD) {
    prefetch_map(a);
    prefetch_map(b);
    init_ring(ring, CONSUMER_WARPS);
  }
  clear_spare_rows(ring);
  __syncthreads();  // the barriers and those zeros exist before anyone uses them

  const int group = warpgroup_index();
  const BlockWork work(k, TILE_K);
  TileSums& in_shared = reinterpret_cast<TileSums&>(ring.stages);
  Cursor cursor(ring);

  if (group == CONSUMERS) {
    if (STARTS_EARLY) wait_for_previous_kernel();  // which is widening A or B
#pragma unroll 1
    for (int start = work.begin; start < work.end && threadIdx.x == PRODUCER_THREAD; start += TILE_K) {
      const Slot slot = cursor.next_empty();
      load_stage(slot.stage, a, b, {work.top, work.left}, start / TILE_K, slot.full);
    }
    __syncwarp();
  } else {
    Sums sums = {};
#pragma unroll 1
    for (int start = work.begin; start < work.end; start += TILE_K) {
      const Slot slot = cursor.next_full();
      start_product(sums, slot.stage.a, slot.stage.b, group, true);
      finish_products(sums);
      release(slot);
    }
    // All consumers have left the stages, which the sums now overwrite.
    asm volatile("bar.sync 1, %0;" ::"n"(CONSUMERS * WARPGROUP) : "memory");
#pragma unroll
    for (int pair = 0; pair < PAIRS; ++pair) {
      const Position place = place_of_pair(pair);
      reinterpret_cast<float2&>(in_shared.at[0][place.row][place.column]) = values_of_pair(sums, pair);
    }
  }
  add_up_and_store<PRODUCER_THREAD + 32>(in_shared, c, m, n, work);
}
