// Matmul: a tile of outputs in each thread's registers, fed by 16-byte loads.
//
// `coarsened` reuses B, but still reads an element of A for every multiply-add. Here a thread owns 8 x 8 outputs. At
// each depth it reads 8 values of A and 8 of B and multiplies every pair: 64 multiply-adds for 16 values. Those come
// in four instructions, because A's tile is stored transposed, which makes a thread's 8 rows neighbours.
//
//                      from_b:  b b b b b b b b
//             from_a:  a        + + + + + + + +
//                      a        + + + + + + + +        sum[i][j] += from_a[i] * from_b[j]
//                      :        : : : : : : : :
//
// Launch: THREADS threads per block, one block for each TILE_M x TILE_N piece of C.
// Watch:  occupancy falls to a quarter and the speed goes up. Independent multiply-adds hide latency as warps do.

#include "matmul/chunks.cuh"

constexpr int TILE_K = 16;
constexpr int THREAD_M = 8;
constexpr int THREAD_N = 8;
static_assert(THREADS * THREAD_M * THREAD_N == TILE_M * TILE_N);

// Room for two blocks on an SM, so that one can compute while the other waits for its tiles.
extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_registers(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n,
                     int k) {
  __shared__ alignas(16) float a_tile[TILE_K][TILE_M];
  __shared__ alignas(16) float b_tile[TILE_K][TILE_N];

  const int thread = threadIdx.x;
  const int top = blockIdx.y * TILE_M;
  const int left = blockIdx.x * TILE_N;
  const int my_row = thread / (TILE_N / THREAD_N) * THREAD_M;
  const int my_column = thread % (TILE_N / THREAD_N) * THREAD_N;

  alignas(16) float sum[THREAD_M][THREAD_N] = {};
  for (int start = 0; start < k; start += TILE_K) {
    for (int pass = 0; pass < TILE_M * TILE_K / 4; pass += THREADS) {
      const int row = (pass + thread) / (TILE_K / 4);
      const int depth = (pass + thread) % (TILE_K / 4) * 4;
      const Chunk<float> chunk = load_chunk(a, m, k, top + row, start + depth);
      for (int i = 0; i < 4; ++i) a_tile[depth + i][row] = chunk.at[i];
    }
    for (int pass = 0; pass < TILE_K * TILE_N / 4; pass += THREADS) {
      const int depth = (pass + thread) / (TILE_N / 4);
      const int column = (pass + thread) % (TILE_N / 4) * 4;
      chunk_at(b_tile[depth][column]) = load_chunk(b, k, n, start + depth, left + column);
    }
    __syncthreads();  // the tiles are whole before anyone reads them

#pragma unroll
    for (int depth = 0; depth < TILE_K; ++depth) {
      alignas(16) float from_a[THREAD_M];
      alignas(16) float from_b[THREAD_N];
      for (int i = 0; i < THREAD_M; i += 4) chunk_at(from_a[i]) = chunk_at(a_tile[depth][my_row + i]);
      for (int j = 0; j < THREAD_N; j += 4) chunk_at(from_b[j]) = chunk_at(b_tile[depth][my_column + j]);
      for (int i = 0; i < THREAD_M; ++i) {
        for (int j = 0; j < THREAD_N; ++j) sum[i][j] += from_a[i] * from_b[j];
      }
    }
    __syncthreads();  // everyone has read them before anyone overwrites them
  }

  // Registers have no addresses. An array stays in them only if unrolling makes every index a constant.
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 4)
      store_chunk(c, m, n, top + my_row + i, left + my_column + j, chunk_at(sum[i][j]));
  }
}
