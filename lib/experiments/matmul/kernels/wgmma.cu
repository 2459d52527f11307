// Matmul on Hopper: TMA loads, and warpgroups multiply straight from shared memory.
//
// With mma.sync, threads spend most of their instructions on moving data: they work out addresses, copy to shared
// memory, and copy again into registers. Hopper has an engine for the first copy (tma.cuh) and no need of the
// second (wgmma.cuh). One thread asks for a step's boxes, and four instructions multiply them.
//
//              <------- TILE_N ------->
//             +------------------------+
//          64 |      warpgroup 0       |     each warpgroup reads its own box of A
//             +------------------------+     and all of the boxes of B
//          64 |      warpgroup 1       |
//             +------------------------+
//
// Launch: a warpgroup for each 64 rows of a tile, one block for each tile.
// Watch:  nothing overlaps yet. The tensor cores idle while a step loads, and the engine idles while they multiply.

#include "matmul/wgmma_output.cuh"

struct Shared {
  Stage stage;
  Barrier full;
};

extern "C" __global__ void __launch_bounds__(CONSUMERS* WARPGROUP)
    matmul_wgmma(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b, Element* c, int m, int n,
                 int steps) {
  auto& [stage, full] = dynamic_shared<Shared>();
  if (threadIdx.x == 0) {
    init_barrier(full, 1);
    publish_to_tma();
  }
  __syncthreads();  // the barrier exists before anyone waits on it

  const int group = warpgroup_index();
  const Position tile = tile_by_rows(blockIdx.x, n);

  Sums sums;
  for (int step = 0; step < steps; ++step) {
    if (threadIdx.x == 0) load_stage(stage, a, b, tile, step, full);
    wait_for(full, step % 2);
    start_product(sums, stage.a, stage.b, group, step > 0);
    finish_products(sums);
    __syncthreads();  // every warpgroup has read the stage before it is loaded again
  }
  store_sums(sums, c, tile, m, n);
}
