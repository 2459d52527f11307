// Throughput: nothing but 16x16x16 products on the tensor cores, one warp to each.
//
// The operands are f16 and stay in registers; the sums are fp32. A and B are all
// ones, so each product adds exactly 16 to every sum.
//
// Launch: any grid. Thread t of every block adds its sums to totals[t].
// Watch:  the share of the peak. These instructions reach it up to Ada; later chips
//         keep their full rate for instructions of their own.

#include <mma.h>

using namespace nvcuda::wmma;

constexpr int TILES = SUMS / 8;  // a thread holds 8 of a tile's 256 sums

extern "C" __global__ void multiply_wmma(const int* __restrict__ in, int* totals, int steps, int unit) {
  fragment<matrix_a, 16, 16, 16, __half, row_major> a;
  fragment<matrix_b, 16, 16, 16, __half, col_major> b;
  fill_fragment(a, __int2half_rn(unit));
  fill_fragment(b, __int2half_rn(unit));

  // No two sums are alike, or the compiler would work out only one of them.
  fragment<accumulator, 16, 16, 16, float> tiles[TILES];
  for (int sum = 0; sum < SUMS; ++sum) tiles[sum / 8].x[sum % 8] = in[threadIdx.x] + sum;

#pragma unroll 8
  for (int step = 0; step < steps; ++step) {
    for (auto& tile : tiles) mma_sync(tile, a, b, tile);
  }

  int total = 0;
  for (int sum = 0; sum < SUMS; ++sum) total += static_cast<int>(tiles[sum / 8].x[sum % 8]);
  atomicAdd(&totals[threadIdx.x], total);
}
