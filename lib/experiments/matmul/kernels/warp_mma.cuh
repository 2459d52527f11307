// A warp's WARP_M x WARP_N sums in direct.cu, on the tensor cores. fragments.cuh shows which lane holds what.
//
// ldmatrix needs rows that start on 16 bytes. From a patch whose rows are shifted, each lane gathers its own halves.
#pragma once

#include "matmul/fragments.cuh"
#include "matmul/patch.cuh"
#include "matmul/shared_depth.cuh"

class WarpSums {
 public:
  __device__ WarpSums(int top, int left, int n, int k) : top_(top), left_(left), n_(n), k_(k) {}

  // Adds the products of SLICE depths.
  __device__ void add(const Stage& stage, int first) {
#pragma unroll
    for (int depth = 0; depth < SLICE; depth += 2 * CHUNK) {
      unsigned a[WARP_M / 16][4];
      unsigned b[WARP_N / 16][4];
#pragma unroll
      for (int i = 0; i < WARP_M / 16; ++i) load_a(a[i], stage, top_ + 16 * i, first + depth);
#pragma unroll
      for (int j = 0; j < WARP_N / 16; ++j) load_b(b[j], stage, first + depth, left_ + 16 * j);
      for (int i = 0; i < WARP_M / 16; ++i) {
        for (int j = 0; j < WARP_N / 8; ++j)
          multiply_add(sum_[i][j], a[i], b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]);
      }
    }
  }

  __device__ void put(TileSums& sums, int group) const {
#pragma unroll
    for (int i = 0; i < WARP_M / 8; ++i) {
#pragma unroll
      for (int j = 0; j < WARP_N / 8; ++j) {
        reinterpret_cast<float2&>(sums.at[group][top_ + 8 * i + lane_ / 4][left_ + 8 * j + lane_ % 4 * 2]) = {
            sum_[i / 2][j][i % 2 * 2], sum_[i / 2][j][i % 2 * 2 + 1]};
      }
    }
  }

 private:
  static constexpr bool TF32 = sizeof(Element) == 4;

  __device__ static unsigned pack(const Element& low, const Element& high) {
    return __byte_perm(reinterpret_cast<const unsigned short&>(low), reinterpret_cast<const unsigned short&>(high),
                       0x5410);
  }

  // 16 rows.
  __device__ void load_a(unsigned (&to)[4], const Stage& stage, int row, int depth) const {
    if constexpr (decltype(stage.a)::SHIFTED) {
      const int place = depth + lane_ % 4 * 2 + stage.a.shift_of(lane_ / 4, k_);
      for (int box = 0; box < 4; ++box) {
        const Element* pair = &stage.a.at[row + box % 2 * 8 + lane_ / 4][place + box / 2 * 8];
        to[box] = pack(pair[0], pair[1]);
      }
    } else {
      load_boxes(to, &stage.a.at[row + lane_ % 16][depth + lane_ / 16 * CHUNK]);
      if constexpr (TF32) round_to_tf32(to);
    }
  }

  // 16 columns.
  __device__ void load_b(unsigned (&to)[4], const Stage& stage, int depth, int column) const {
    const auto element = [&](int box, int row) -> const Element& {
      return stage.b.at[depth + box % 2 * CHUNK + row][column + box / 2 * 8 + lane_ / 4 + stage.b.shift_of(row, n_)];
    };
    if constexpr (TF32) {
      for (int box = 0; box < 4; ++box) to[box] = __float_as_uint(element(box, lane_ % 4));
      round_to_tf32(to);
    } else if constexpr (decltype(stage.b)::SHIFTED) {
      for (int box = 0; box < 4; ++box) to[box] = pack(element(box, lane_ % 4 * 2), element(box, lane_ % 4 * 2 + 1));
    } else {
      load_boxes_transposed(to, &stage.b.at[depth + lane_ % 16][column + lane_ / 16 * 8]);
    }
  }

  const unsigned lane_ = threadIdx.x % 32;
  const int top_;
  const int left_;
  const int n_;
  const int k_;
  float sum_[WARP_M / 16][WARP_N / 8][4] = {};
};
