// Matmul: fetch the next tiles while these are multiplied.
//
// `warps` loads its tiles, waits for them, and only then multiplies. Here shared memory has room for two steps, called
// stages. While the threads multiply one stage, asynchronous copies fill the other. Such a copy goes straight from
// global to shared memory, so the thread that starts it neither waits nor needs a register for the value.
//
//          stage 0   | fetch 0 | multiply 0 | fetch 2    | multiply 2 |
//          stage 1             | fetch 1    | multiply 1 | fetch 3    |
//
// Launch: THREADS threads per block, one block for each TILE_M x TILE_N piece of C.
// Watch:  shared memory doubles, and each step needs one barrier in place of two.

#include "matmul/async_copy.cuh"
#include "matmul/chunks.cuh"

constexpr int TILE_K = 16;
constexpr int THREAD_M = 8;
constexpr int THREAD_N = 8;
constexpr int LANES_M = 4;
constexpr int LANES_N = 8;
constexpr int WARP_M = LANES_M * THREAD_M;
constexpr int WARP_N = LANES_N * THREAD_N;
static_assert(THREADS * THREAD_M * THREAD_N == TILE_M * TILE_N);

struct alignas(16) Stage {
  float a[TILE_K][TILE_M + 4];
  float b[TILE_K][TILE_N];
};

// Starts to copy the ROWS x COLUMNS piece of a matrix that begins at (top, left), with zeros for what lies beyond it.
// Each thread goes down one column, in copies of BYTES. `place` says where an element of the piece goes.
template <int ROWS, int COLUMNS, int BYTES, class Place>
__device__ void fetch(const float* matrix, int rows, int columns, int top, int left, Place place) {
  constexpr int ACROSS = COLUMNS * sizeof(float) / BYTES;
  const int row = threadIdx.x / ACROSS;
  const int column = threadIdx.x % ACROSS * (BYTES / sizeof(float));
  const int rows_left = left + column < columns ? rows - top - row : 0;
  const float* from = matrix + 1LL * (top + row) * columns + left + column;
#pragma unroll
  for (int down = 0; down < ROWS; down += THREADS / ACROSS, from += THREADS / ACROSS * 1LL * columns)
    start_copy<BYTES>(place(row + down, column), from, down < rows_left);
}

// A copy cannot transpose, so A goes a float at a time. So does B, unless all of its rows start on 16 bytes.
__device__ void start_fetch(Stage& stage, const float* a, const float* b, int m, int n, int k, int start) {
  const int top = blockIdx.y * TILE_M;
  const int left = blockIdx.x * TILE_N;
  for (int half = 0; half < TILE_K; half += 8) {  // eight threads fetch one sector
    fetch<TILE_M, 8, 4>(a, m, k, top, start + half, [&](int row, int depth) { return &stage.a[half + depth][row]; });
  }
  const auto in_b = [&](int depth, int column) { return &stage.b[depth][column]; };
  if (n % 4 == 0) {
    fetch<TILE_K, TILE_N, 16>(b, k, n, start, left, in_b);
  } else {
    fetch<TILE_K, TILE_N, 4>(b, k, n, start, left, in_b);
  }
  close_group();
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_async(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k) {
  __shared__ Stage stages[2];

  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int top = blockIdx.y * TILE_M;
  const int left = blockIdx.x * TILE_N;
  const int my_row = warp / (TILE_N / WARP_N) * WARP_M + lane / LANES_N * 4;
  const int my_column = warp % (TILE_N / WARP_N) * WARP_N + lane % LANES_N * 4;

  start_fetch(stages[0], a, b, m, n, k, 0);

  alignas(16) float sum[THREAD_M][THREAD_N] = {};
  for (int start = 0, reading = 0; start < k; start += TILE_K, reading ^= 1) {
    wait_for_all_groups_but<0>();
    __syncthreads();  // this stage is whole, and everyone has finished with the other
    if (start + TILE_K < k) start_fetch(stages[reading ^ 1], a, b, m, n, k, start + TILE_K);

    const Stage& stage = stages[reading];
#pragma unroll
    for (int depth = 0; depth < TILE_K; ++depth) {
      alignas(16) float from_a[THREAD_M];
      alignas(16) float from_b[THREAD_N];
      for (int i = 0; i < THREAD_M; i += 4) chunk_at(from_a[i]) = chunk_at(stage.a[depth][my_row + i * LANES_M]);
      for (int j = 0; j < THREAD_N; j += 4) chunk_at(from_b[j]) = chunk_at(stage.b[depth][my_column + j * LANES_N]);
      for (int i = 0; i < THREAD_M; ++i) {
        for (int j = 0; j < THREAD_N; ++j) sum[i][j] += from_a[i] * from_b[j];
      }
    }
  }

#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
    const int row = top + my_row + i / 4 * 4 * LANES_M + i % 4;
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 4)
      store_chunk(c, m, n, row, left + my_column + j * LANES_N, chunk_at(sum[i][j]));
  }
}
