// Finishes the tiles that several blocks shared: see work_items.cuh.
//
// Atomic additions would save this launch, but their order, and so the rounding, would change from run to run.
//
// Launch: one thread for every four outputs of a tile along x, and one tile for each y. It starts early.

#include "matmul/chunks.cuh"
#include "matmul/early_start.cuh"
#include "matmul/types.cuh"
#include "matmul/work_items.cuh"

extern "C" __global__ void matmul_add_parts(Element* __restrict__ c, int m, int n, Split split) {
  const int slot = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  const Position origin = tile_origin(split.whole_tiles + blockIdx.y, m, n);
  const long long row = origin.row + slot / TILE_N;
  const int column = origin.column + slot % TILE_N;
  if (row >= m || column >= n) return;

  wait_for_previous_kernel();
  const float* parts = split.parts + 1LL * blockIdx.y * split.ways * CLUSTER_M * TILE_N;
  float sum[4] = {};
#pragma unroll 8
  for (int way = 0; way < split.ways; ++way) {
    const Chunk<float> part = chunk_at(parts[way * CLUSTER_M * TILE_N + slot]);
    for (int i = 0; i < 4; ++i) sum[i] += part.at[i];
  }

  for (int i = 0; i < 4; ++i) {
    if (column + i < n) c[row * n + column + i] = Element(sum[i]);
  }
}
