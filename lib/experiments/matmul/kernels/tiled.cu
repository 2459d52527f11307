// Matmul: stage square tiles in shared memory.
//
// In `coalesced` every multiply-add asks global memory for both of its factors, although the TILE threads in a row of
// the block all want the same row of A, and those in a column the same column of B. Here the block walks along k one
// tile at a time. Each thread fetches one element of each tile, and then uses TILE elements of each.
//
//                               | B0 |
//                               | B1 |
//                               | B2 |
//          | A0 | A1 | A2 |     | C  |  = A0 B0 + A1 B1 + A2 B2
//
// Launch: TILE x TILE threads per block, one block for each TILE x TILE piece of C.
// Watch:  sweep --tile 8,16,32. Global loads fall in proportion to the tile; shared loads stay.

extern "C" __global__ void matmul_tiled(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
                                        int m, int n, int k) {
  __shared__ float a_tile[TILE][TILE];
  __shared__ float b_tile[TILE][TILE];

  const int x = threadIdx.x;
  const int y = threadIdx.y;
  const long long row = blockIdx.y * TILE + y;
  const int column = blockIdx.x * TILE + x;

  // A thread that hangs over the edge of C stays, because the others need what it fetches.
  float sum = 0.0f;
  for (long long start = 0; start < k; start += TILE) {
    // Zeros stand in for what lies beyond a matrix. They add nothing to a sum.
    a_tile[y][x] = (row < m && start + x < k) ? a[row * k + start + x] : 0.0f;
    b_tile[y][x] = (start + y < k && column < n) ? b[(start + y) * n + column] : 0.0f;
    __syncthreads();  // the tiles are whole before anyone reads them

    for (int depth = 0; depth < TILE; ++depth) sum += a_tile[y][depth] * b_tile[depth][x];
    __syncthreads();  // everyone has read them before anyone overwrites them
  }

  if (row < m && column < n) c[row * n + column] = sum;
}
