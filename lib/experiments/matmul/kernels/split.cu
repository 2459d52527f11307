// Matmul: the accuracy of f32 from bf16 tensor cores.
//
// split_parts.cu has written each float as high + middle + low, three bf16 values of 8 bits each. A product is then
// nine products of parts. Three of those lie below a float's last bit, and tensor cores do the other six sooner than
// the CUDA cores do one.
//
//                    b high    b middle    b low
//          a high      1        2^-8       2^-16        the size of each product, beside the whole
//          a middle   2^-8      2^-16        -
//          a low      2^-16       -          -
//
// A tensor core cuts its sums off where an adder would round, and over a long sum that builds up. So it sums only one
// step, small products first, and the CUDA cores add that step to the total.
//
// Launch: as `persistent`, over the work items of work_items.cuh. A step takes three stages, one for each part.
// Watch:  the error beside cuBLAS's, with --init random and with --init positive.

#include "matmul/early_start.cuh"
#include "matmul/ring.cuh"
#include "matmul/wgmma_output.cuh"

constexpr int PARTS = 3;
static_assert(STAGES >= PARTS, "a step of split takes three stages. Try a larger --stages or a smaller tile.");
static_assert(TILE_N <= 192, "split keeps two sets of sums, so --tile-n stops at 192.");

extern "C" __global__ void __launch_bounds__(THREADS, 1)
    matmul_split(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, float* c, int m, int n,
                 int k, int work_items, Split split) {
  Ring& ring = dynamic_shared<Ring>();
  if (threadIdx.x == 0) init_ring(ring, CONSUMER_WARPS);
  __syncthreads();  // the barriers exist before anyone waits on them

  const int group = warpgroup_index();
  Cursor cursor(ring);

  if (group == CONSUMERS) {
    give_up_registers();
    if (threadIdx.x != PRODUCER_THREAD) return;
    wait_for_previous_kernel();  // which writes the parts of B
    for (int index = blockIdx.x; index < work_items; index += gridDim.x) {
      const WorkItem work = work_item(index, m, n, k, split);
      for (int step = work.begin / TILE_K * PARTS; step < ceil_div(work.end, TILE_K) * PARTS; ++step) {
        const Slot slot = cursor.next_empty();
        load_stage(slot.stage, a, b, work.origin, step, slot.full);
      }
    }
  } else {
    take_registers();
    for (int index = blockIdx.x; index < work_items; index += gridDim.x) {
      const WorkItem work = work_item(index, m, n, k, split);
      Sums totals = {};
      for (int start = work.begin; start < work.end; start += TILE_K) {
        const Slot low = cursor.next_full();
        const Slot middle = cursor.next_full();
        const Slot high = cursor.next_full();

        Sums sums;
        start_product(sums, low.stage.a, high.stage.b, group, false);
        start_product(sums, high.stage.a, low.stage.b, group, true);
        start_product(sums, middle.stage.a, middle.stage.b, group, true);
        start_product(sums, middle.stage.a, high.stage.b, group, true);
        start_product(sums, high.stage.a, middle.stage.b, group, true);
        start_product(sums, high.stage.a, high.stage.b, group, true);
        wait_for_products<4>();
        release(low);
        wait_for_products<1>();
        release(middle);
        finish_products(sums);
        release(high);
#pragma unroll
        for (int i = 0; i < SUMS; ++i) totals[i] += sums[i];
      }

      if (work.part != nullptr) {
        store_sums(totals, work.part, {0, 0}, TILE_M, TILE_N);
      } else {
        store_sums(totals, c, work.origin, m, n);
      }
    }
  }
}
