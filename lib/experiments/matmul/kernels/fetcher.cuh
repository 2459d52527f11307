// The asynchronous copies of async.cu, for tiles of any size. Each thread works out its addresses once, and then only
// advances them, so that a step spends few instructions on anything but arithmetic.
#pragma once

#include "matmul/async_copy.cuh"
#include "matmul/chunks.cuh"

// A is transposed as it is copied, a float at a time. Eight threads take one 32-byte sector of a row.
constexpr int A_ROWS_PER_PASS = THREADS / 8;

// B is copied a chunk at a time, so its rows must start on 16 bytes. Where they do not, either widen.cu runs first, or
// without B_IN_CHUNKS each thread copies four floats that lie a quarter of the tile apart.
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
  // For the tile of C at (top, left), and the depths from `begin` to just before `end`.
  // Beyond the last row or column, that one is read again. It saves a test, and those sums are never stored.
  __device__ Fetcher(const float* a, const float* b, int m, int n, int k, int top, int left, int begin, int end)
      : pitch_(B_IN_CHUNKS ? pitch_of<float>(n) : n), columns_left_(n - left - b_column_), depths_left_(end - begin) {
    for (int pass = 0; pass < A_PASSES; ++pass) {
      const long long row = min(top + pass * A_ROWS_PER_PASS + a_row_, m - 1);
      from_a_[pass] = a + row * k + begin + a_depth_;
    }
    from_b_ =
        b + 1LL * (begin + b_depth_) * pitch_ + (B_IN_CHUNKS ? min(left + b_column_, pitch_ - 4) : left + b_column_);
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
      float* to = &stage.b[depth + b_depth_][b_column_];
      const bool inside = depth + b_depth_ < depths_left_;
      if constexpr (B_IN_CHUNKS) {
        start_copy<16>(to, from_b_, inside);
      } else {
        for (int at = 0; at < TILE_N; at += TILE_N / 4)
          start_copy<4>(to + at, from_b_ + at, inside && at < columns_left_);
      }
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
  const int b_column_ = threadIdx.x % (TILE_N / 4) * (B_IN_CHUNKS ? 4 : 1);
  const int pitch_;
  const int columns_left_;
  int depths_left_;
  const float* from_a_[A_PASSES];
  const float* from_b_;
};
