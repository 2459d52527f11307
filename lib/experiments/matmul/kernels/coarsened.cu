// Matmul: several outputs for each thread.
//
// `tiled` reads shared memory twice for every multiply-add, and shared memory cannot keep up with the arithmetic
// units. Here a thread owns THREAD_M outputs in one column. They all need the same element of B, so it reads that
// once, into a register. With fewer threads than outputs, a block can also own a larger tile than 32 x 32.
//
//          a_tile           b_tile          this thread's outputs
//          . x . .        . . . . . .          . . x . . .
//          . x . .        . . x . . .          . . x . . .
//          . x . .        . . . . . .          . . x . . .
//
// Launch: THREADS threads per block, one block for each TILE_M x TILE_N piece of C.
// Watch:  shared-memory wavefronts fall, and registers rise.

constexpr int TILE_K = 8;
constexpr int THREAD_M = TILE_M * TILE_N / THREADS;
static_assert(TILE_M * TILE_K == THREADS && TILE_K * TILE_N == THREADS);

extern "C" __global__ void __launch_bounds__(THREADS)
    matmul_coarsened(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n,
                     int k) {
  __shared__ float a_tile[TILE_M][TILE_K];
  __shared__ float b_tile[TILE_K][TILE_N];

  const int thread = threadIdx.x;
  const long long top = blockIdx.y * TILE_M;      // of the block's tile in C
  const int my_row = thread / TILE_N * THREAD_M;  // of the thread's first output in that tile
  const int my_column = thread % TILE_N;
  const int column = blockIdx.x * TILE_N + my_column;

  // A thread fetches one element of each tile, which no longer has to do with what it computes.
  const int a_row = thread / TILE_K;
  const int a_depth = thread % TILE_K;
  const int b_depth = thread / TILE_N;

  float sum[THREAD_M] = {};
  for (long long start = 0; start < k; start += TILE_K) {
    a_tile[a_row][a_depth] = (top + a_row < m && start + a_depth < k) ? a[(top + a_row) * k + start + a_depth] : 0.0f;
    b_tile[b_depth][my_column] = (start + b_depth < k && column < n) ? b[(start + b_depth) * n + column] : 0.0f;
    __syncthreads();  // the tiles are whole before anyone reads them

    for (int depth = 0; depth < TILE_K; ++depth) {
      const float from_b = b_tile[depth][my_column];
      for (int i = 0; i < THREAD_M; ++i) sum[i] += a_tile[my_row + i][depth] * from_b;
    }
    __syncthreads();  // everyone has read them before anyone overwrites them
  }

  for (int i = 0; i < THREAD_M; ++i) {
    const long long row = top + my_row + i;
    if (row < m && column < n) c[row * n + column] = sum[i];
  }
}
