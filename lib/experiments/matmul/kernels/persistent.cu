// Matmul on Hopper: a block stays on its SM and takes one tile after another.
//
// In `producer` each block starts with an empty ring and ends by writing its tile, and as only one block fits on an
// SM, the tensor cores idle through both. Here the ring never drains: while the consumers write one tile, the
// producer is already loading the next. Choosing its own tiles also lets a block take them in an order that suits
// L2 (tile_origin, in work_items.cuh).
//
// Launch: one block for each SM.
// Watch:  waves fall to 1. The order matters most once B is too large for L2.

#include "matmul/ring.cuh"
#include "matmul/wgmma_output.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    matmul_persistent(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, Element* c, int m,
                      int n, int steps) {
  Ring& ring = dynamic_shared<Ring>();
  if (threadIdx.x == 0) init_ring(ring, CONSUMER_WARPS);
  __syncthreads();  // the barriers exist before anyone waits on them

  const int group = warpgroup_index();
  const int tiles = ceil_div(m, TILE_M) * ceil_div(n, TILE_N);
  Cursor cursor(ring);

  if (group == CONSUMERS) {
    give_up_registers();
    if (threadIdx.x != PRODUCER_THREAD) return;
    for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
      const Position tile = tile_origin(index, m, n);
      for (int step = 0; step < steps; ++step) {
        const Slot slot = cursor.next_empty();
        load_stage(slot.stage, a, b, tile, step, slot.full);
      }
    }
  } else {
    take_registers();
    for (int index = blockIdx.x; index < tiles; index += gridDim.x) {
      Sums sums;
      for (int step = 0; step < steps; ++step) {
        const Slot slot = cursor.next_full();
        start_product(sums, slot.stage.a, slot.stage.b, group, step > 0);
        finish_products(sums);
        release(slot);
      }
      store_sums(sums, c, tile_origin(index, m, n), m, n);
    }
  }
}
