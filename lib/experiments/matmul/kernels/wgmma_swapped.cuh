// wgmma for tf32, which it reads from shared memory only along k. In a row-major B, k runs down the columns.
//
// But the first operand may come from registers, which threads can fill in any order. So the factors change places, and
// the instruction computes the transpose of a piece of C:
//
//          (64 columns of B)'   x   (TILE_M rows of A)'   =   (TILE_M x 64 of C)'
//           from registers           from shared memory
#pragma once

constexpr int SLABS = TILE_N / 64 / CONSUMERS;  // of 64 columns, for each warpgroup

// A thread has two neighbouring columns of each slab. They are dealt out so that half a warp, which reads four rows of
// a swizzled box at once, meets every bank.
__device__ inline int column_in_tile(int slab) {
  const unsigned pair = threadIdx.x % WARPGROUP / 4;
  const int first_slab = threadIdx.x / WARPGROUP * SLABS;
  return (first_slab + slab) * 64 + pair / 16 * 32 + pair / 2 % 2 * 16 + pair / 4 % 4 * 4 + pair % 2 * 2;
}

// The thread's factors for a quarter of the step: its two columns, at two depths that lie four apart.
__device__ inline void load_factors(float (&factors)[4], BoxOfB (&b)[B_BOXES], int quarter, int slab) {
  const int column = column_in_tile(slab);
  for (int i = 0; i < 2; ++i) {
    const int depth = 8 * quarter + 4 * i + threadIdx.x % 4;
    const float2 two = *static_cast<float2*>(b[column / TILE_K].at(depth, column % TILE_K * sizeof(float)));
    factors[2 * i] = two.x;
    factors[2 * i + 1] = two.y;
  }
}

// A step is two products, so that the registers of one are filled while the other runs.
__device__ inline void start_product(Sums& sums, BoxOfA (&a)[A_BOXES], BoxOfB (&b)[B_BOXES], int /*group*/, bool add) {
#pragma unroll
  for (int first = 0; first < 4; first += 2) {
    wait_for_products<1>();  // the product before last has read these registers
    float factors[2 * SLABS][4];
#pragma unroll
    for (int i = 0; i < 2 * SLABS; ++i) load_factors(factors[i], b, first + i / SLABS, i % SLABS);

    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < 2 * SLABS; ++i) {
      const int quarter = first + i / SLABS;
      float* slab_sums = sums + i % SLABS * TILE_M / 2;
      unsigned long long a_part = describe(a[0]) + quarter * A_QUARTER;
      int add_part = add || quarter > 0;
      WGMMA_FROM_REGISTERS(TILE_M, slab_sums, factors[i], a_part, add_part);
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }
}

// Of every four sums, the first and third are neighbours in a row of C, and the others lie just below them.
__device__ inline Position place_of_pair(int pair) {
  const int in_slab = pair % (TILE_M / 4);
  return {in_slab / 2 * 8 + int(threadIdx.x % 4) * 2 + in_slab % 2, column_in_tile(pair / (TILE_M / 4))};
}

__device__ inline float2 values_of_pair(const Sums& sums, int pair) {
  const int first = pair / 2 * 4 + pair % 2;
  return {sums[first], sums[first + 2]};
}
