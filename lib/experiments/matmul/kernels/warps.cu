// Matmul: give each warp a compact tile, and interleave its threads' outputs.
//
// Shared memory serves a warp, not a thread. In `registers` a warp's outputs are a strip, 16 x 128, and neighbouring
// threads read chunks of B that are 32 bytes apart, so they use half of the banks twice. Here a warp owns 32 x 64,
// which needs 96 values at each depth in place of 144. Its lanes stand in a 4 x 8 grid with 4 x 4 outputs each, and
// that grid is stamped four times. What the warp reads with one instruction is then contiguous.
//
//          <------------- 64 ------------->
//          +---------------+---------------+
//          |  0  1  ...  7 |  0  1  ...  7 |     each number is a lane, and stands for 4 x 4 outputs
//          |  :          : |  :          : |
//          | 24 25  ... 31 | 24 25  ... 31 |
//       32 +---------------+---------------+
//          |  0  1  ...  7 |  0  1  ...  7 |
//          |  :          : |  :          : |
//          | 24 25  ... 31 | 24 25  ... 31 |
//          +---------------+---------------+
//
// Launch: THREADS threads per block, one block for each TILE_M x TILE_N piece of C.
// Watch:  bank conflicts go, and shared-memory wavefronts fall.

#include "matmul/chunks.cuh"

constexpr int TILE_K = 16;
constexpr int THREAD_M = 8;
constexpr int THREAD_N = 8;
constexpr int LANES_M = 4;
constexpr int LANES_N = 8;
constexpr int WARP_M = LANES_M * THREAD_M;
constexpr int WARP_N = LANES_N * THREAD_N;
static_assert(THREADS * THREAD_M * THREAD_N == TILE_M * TILE_N);

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_warps(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
  // The padding moves each depth four banks along, so that the stores that transpose A do not collide.
  __shared__ alignas(16) float a_tile[TILE_K][TILE_M + 4];
  __shared__ alignas(16) float b_tile[TILE_K][TILE_N];

  const int thread = threadIdx.x;
  const int warp = thread / 32;
  const int lane = thread % 32;
  const int top = blockIdx.y * TILE_M;
  const int left = blockIdx.x * TILE_N;
  const int my_row = warp / (TILE_N / WARP_N) * WARP_M + lane / LANES_N * 4;
  const int my_column = warp % (TILE_N / WARP_N) * WARP_N + lane % LANES_N * 4;

  alignas(16) float sum[THREAD_M][THREAD_N] = {};
  for (int start = 0; start < k; start += TILE_K) {
    for (int pass = 0; pass < TILE_M * TILE_K / 4; pass += THREADS) {
      const int row = (pass + thread) / 2 % TILE_M;  // a pair of threads fetches one sector
      const int depth = (pass + thread) / 2 / TILE_M * 8 + thread % 2 * 4;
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
      for (int i = 0; i < THREAD_M; i += 4) chunk_at(from_a[i]) = chunk_at(a_tile[depth][my_row + i * LANES_M]);
      for (int j = 0; j < THREAD_N; j += 4) chunk_at(from_b[j]) = chunk_at(b_tile[depth][my_column + j * LANES_N]);
      for (int i = 0; i < THREAD_M; ++i) {
        for (int j = 0; j < THREAD_N; ++j) sum[i][j] += from_a[i] * from_b[j];
      }
    }
    __syncthreads();  // everyone has read them before anyone overwrites them
  }

#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
    const int row = top + my_row + i / 4 * 4 * LANES_M + i % 4;
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 4)
      store_chunk(c, m, n, row, left + my_column + j * LANES_N, chunk_at(sum[i][j]));
  }
}
