// Matmul: never wait. Later tiles are on their way while this one is multiplied.
//
// `warps` fetches, waits, multiplies and waits again, and only a second block on the SM fills those gaps. Here two
// pipelines close them. Shared memory holds STAGES steps, which asynchronous copies fill ahead of time. And each
// thread holds two sets of factors, so that it reads the next depth while it multiplies this one.
//
//          global -> shared      | step 1  | step 2  | step 3  |
//          shared -> registers   |d1|d2|d0 |d1|d2|d0 |d1|d2|d0 |       one barrier for each step, just before its
//          multiply-adds         |d0|d1|d2 |d0|d1|d2 |d0|d1|d2 |       last depth
//
// With no gaps to fill, a thread can spend twice the registers on sums, and so read less for each multiply-add.
//
// Launch: THREADS threads per block, one block for each share of the work (shares.cuh), STAGES stages of shared memory.
// Watch:  sweep --tile-m, --tile-n, --tile-k and --stages to tune it for your card.

#include "matmul/async_copy.cuh"
#include "matmul/chunks.cuh"
#include "matmul/shares.cuh"

constexpr int LANES_M = 4;
constexpr int LANES_N = 8;
constexpr int THREAD_M = WARP_M / LANES_M;
constexpr int THREAD_N = WARP_N / LANES_N;

// The next copies start a few depths into a step, clear of the burst of reads that follows the barrier.
constexpr int FETCH_DEPTH = 3;

// A is transposed as it is copied, a float at a time. Eight threads take one 32-byte sector of a row.
constexpr int A_ROWS_PER_PASS = THREADS / 8;

// B is copied a chunk at a time, so its rows must start on 16 bytes. Where they do not, widen.cu runs first.
constexpr int B_ROWS_PER_PASS = THREADS / (TILE_N / 4);
static_assert(TILE_M % A_ROWS_PER_PASS == 0 && B_ROWS_PER_PASS > 0 && TILE_K % B_ROWS_PER_PASS == 0,
              "the block's threads cannot share this tile evenly. Try a larger --tile-k.");

struct alignas(16) Stage {
  float a[TILE_K][TILE_M + 4];
  float b[TILE_K][TILE_N];
};

// One thread's part in fetching step after step.
class Fetcher {
 public:
  // Beyond the last row or column, that one is read again. It saves a test, and those sums are never stored.
  __device__ Fetcher(const float* a, const float* b, int m, int n, int k, Share share)
      : pitch_(pitch_of<float>(n)), depths_left_(share.end - share.begin) {
    for (int pass = 0; pass < A_PASSES; ++pass) {
      const long long row = min(share.corner.top + pass * A_ROWS_PER_PASS + a_row_, m - 1);
      from_a_[pass] = a + row * k + share.begin + a_depth_;
    }
    from_b_ = b + 1LL * (share.begin + b_depth_) * pitch_ + min(share.corner.left + b_column_, pitch_ - 4);
  }

  // Depths past the end arrive as zeros.
  __device__ void start_next(Stage& stage) {
#pragma unroll
    for (int pass = 0; pass < A_PASSES; ++pass) {
#pragma unroll
      for (int depth = 0; depth < TILE_K; depth += 8) {
        start_copy<4>(&stage.a[depth + a_depth_][pass * A_ROWS_PER_PASS + a_row_], from_a_[pass] + depth,
                      depth + a_depth_ < depths_left_);
      }
      from_a_[pass] += TILE_K;
    }
#pragma unroll
    for (int depth = 0; depth < TILE_K; depth += B_ROWS_PER_PASS) {
      start_copy<16>(&stage.b[depth + b_depth_][b_column_], from_b_, depth + b_depth_ < depths_left_);
      from_b_ += 1LL * B_ROWS_PER_PASS * pitch_;
    }
    depths_left_ -= TILE_K;
    close_group();
  }

 private:
  static constexpr int A_PASSES = TILE_M / A_ROWS_PER_PASS;
  const int a_row_ = threadIdx.x / 8;
  const int a_depth_ = threadIdx.x % 8;
  const int b_depth_ = threadIdx.x / (TILE_N / 4);
  const int b_column_ = threadIdx.x % (TILE_N / 4) * 4;
  const int pitch_;
  int depths_left_;
  const float* from_a_[A_PASSES];
  const float* from_b_;
};

// One thread's values of A and B at one depth.
struct Factors {
  alignas(16) float a[THREAD_M];
  alignas(16) float b[THREAD_N];

  __device__ void load(const Stage& stage, int depth, int my_row, int my_column) {
    for (int i = 0; i < THREAD_M; i += 4) chunk_at(a[i]) = chunk_at(stage.a[depth][my_row + i * LANES_M]);
    for (int j = 0; j < THREAD_N; j += 4) chunk_at(b[j]) = chunk_at(stage.b[depth][my_column + j * LANES_N]);
  }
};

// The order snakes, so that each multiply-add shares a factor with the one before. A register that is read again
// at once comes from a small cache, and the register file cannot deliver three new operands in every cycle.
__device__ void multiply_add(float (&sum)[THREAD_M][THREAD_N], const Factors& factors) {
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int turn = 0; turn < THREAD_N; ++turn) {
      const int j = i % 2 == 0 ? turn : THREAD_N - 1 - turn;
      sum[i][j] += factors.a[i] * factors.b[j];
    }
  }
}

// A 16-byte store takes four neighbouring registers. Adding zero makes those a copy, and leaves the assembler free to
// put each sum in whichever bank of the register file its factors are not in.
__device__ void store_sums(float* matrix, int rows, int columns, int row, int column,
                           const float (&sum)[THREAD_M][THREAD_N]) {
#pragma unroll
  for (int i = 0; i < THREAD_M; ++i) {
#pragma unroll
    for (int j = 0; j < THREAD_N; j += 4) {
      Chunk<float> copy;
      for (int at = 0; at < 4; ++at) copy.at[at] = __fadd_rn(sum[i][j + at], 0.0f);
      store_chunk(matrix, rows, columns, row + i / 4 * 4 * LANES_M + i % 4, column + j * LANES_N, copy);
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, BLOCKS_PER_SM)
    matmul_tuned(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int m, int n, int k,
                 Split split) {
  extern __shared__ Stage stages[];

  // Lanes zigzag over their 4 x 8 grid. Near neighbours then read the same chunk, which takes half the wavefronts.
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int my_row = warp / (TILE_N / WARP_N) * WARP_M + (lane / 16 * 2 + lane % 2) * 4;
  const int my_column = warp % (TILE_N / WARP_N) * WARP_N + lane / 2 % LANES_N * 4;
  const Share share = share_of(blockIdx.x, m, n, k, split);

  Fetcher fetcher(a, b, m, n, k, share);
  for (int stage = 0; stage < STAGES - 1; ++stage) fetcher.start_next(stages[stage]);
  wait_for_all_groups_but<STAGES - 2>();
  __syncthreads();  // the first stage is whole

  float sum[THREAD_M][THREAD_N] = {};
  Factors factors[2];
  factors[0].load(stages[0], 0, my_row, my_column);

  int reading = 0;
  int vacant = STAGES - 1;
  for (int start = share.begin; start < share.end; start += TILE_K) {
#pragma unroll
    for (int depth = 0; depth < TILE_K; ++depth) {
      if (depth == TILE_K - 1) {
        wait_for_all_groups_but<STAGES - 2>();
        __syncthreads();  // the next stage is whole, and everyone has the last of this one in registers
        vacant = reading;
        reading = reading == STAGES - 1 ? 0 : reading + 1;
      }
      factors[(depth + 1) % 2].load(stages[reading], (depth + 1) % TILE_K, my_row, my_column);
      if (depth == FETCH_DEPTH) fetcher.start_next(stages[vacant]);
      multiply_add(sum, factors[depth % 2]);
    }
  }
  wait_for_all_groups_but<0>();

  if (share.part != nullptr) {
    store_sums(share.part, TILE_M, TILE_N, my_row, my_column, sum);
  } else {
    store_sums(c, m, n, share.corner.top + my_row, share.corner.left + my_column, sum);
  }
}
