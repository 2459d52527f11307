// A warp's WARP_M x WARP_N sums in direct.cu, on the CUDA cores.
//
// A stays as it came, with k along its rows. So one 16-byte read gives a thread four depths of one of its rows.
#pragma once

#include "matmul/patch.cuh"
#include "matmul/shared_depth.cuh"

class WarpSums {
 public:
  // Lanes zigzag over a 4 x 8 grid, as in tuned.cu.
  __device__ WarpSums(int top, int left, int /*n*/, int /*k*/)
      : row_(top + threadIdx.x % 32 / 16 * 2 + threadIdx.x % 2), column_(left + threadIdx.x / 2 % 8 * 4) {}

  // Adds the products of SLICE depths.
  __device__ void add(const Stage& stage, int first) {
#pragma unroll
    for (int depth = 0; depth < SLICE; depth += 4) {
      Chunk<float> a[ROWS];
      for (int i = 0; i < ROWS; ++i) a[i] = chunk_at(stage.a.at[row_ + 4 * i][first + depth]);
#pragma unroll
      for (int deeper = 0; deeper < 4; ++deeper) {
        alignas(16) float b[COLUMNS];
        for (int j = 0; j < COLUMNS; j += 4)
          chunk_at(b[j]) = chunk_at(stage.b.at[first + depth + deeper][column_ + 8 * j]);
#pragma unroll
        for (int i = 0; i < ROWS; ++i) {
#pragma unroll
          for (int turn = 0; turn < COLUMNS; ++turn) {
            const int j = i % 2 == 0 ? turn : COLUMNS - 1 - turn;
            sum_[i][j] += a[i].at[deeper] * b[j];
          }
        }
      }
    }
  }

  // Adding zero frees the assembler to choose the sums' registers: see tuned.cu.
  __device__ void put(TileSums& sums, int group) const {
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
#pragma unroll
      for (int j = 0; j < COLUMNS; j += 4) {
        Chunk<float> copy;
        for (int at = 0; at < 4; ++at) copy.at[at] = __fadd_rn(sum_[i][j + at], 0.0f);
        chunk_at(sums.at[group][row_ + 4 * i][column_ + 8 * j]) = copy;
      }
    }
  }

 private:
  static constexpr int ROWS = WARP_M / 4;
  static constexpr int COLUMNS = WARP_N / 8;
  const int row_;
  const int column_;
  float sum_[ROWS][COLUMNS] = {};
};
