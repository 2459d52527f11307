// Matmul on Hopper: one warpgroup loads while the others multiply.
//
// In `wgmma` the whole block takes turns at loading and multiplying. Here the two jobs go to different warpgroups,
// which meet only at the barriers of a ring of stages (ring.cuh). The producer runs as far ahead as the ring allows.
// The consumers no longer wait for each other either, so one keeps the tensor cores busy while another catches up.
//
//   producer   | load 0 | load 1 | load 2 | load 3 |    | load 4 |    | load 5 |
//   consumers           |   multiply 0    |  multiply 1 |  multiply 2 |  multiply 3 |
//
// Launch: as before, with one more warpgroup, of which one thread works.
// Watch:  --stages. Shared memory per block grows with it, and so does the speed, until the loads are hidden.

#include "matmul/ring.cuh"
#include "matmul/wgmma_output.cuh"

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    matmul_producer(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, Element* c, int m, int n,
                    int steps) {
  Ring& ring = dynamic_shared<Ring>();
  if (threadIdx.x == 0) init_ring(ring, CONSUMER_WARPS);
  __syncthreads();  // the barriers exist before anyone waits on them

  const int group = warpgroup_index();
  const Position tile = tile_by_rows(blockIdx.x, n);
  Cursor cursor(ring);

  if (group == CONSUMERS) {
    give_up_registers();
    if (threadIdx.x != PRODUCER_THREAD) return;
    for (int step = 0; step < steps; ++step) {
      const Slot slot = cursor.next_empty();
      load_stage(slot.stage, a, b, tile, step, slot.full);
    }
  } else {
    take_registers();
    Sums sums;
    for (int step = 0; step < steps; ++step) {
      const Slot slot = cursor.next_full();
      start_product(sums, slot.stage.a, slot.stage.b, group, step > 0);
      finish_products(sums);
      release(slot);
    }
    store_sums(sums, c, tile, m, n);
  }
}
