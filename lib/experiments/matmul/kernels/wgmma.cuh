// Warpgroup matrix multiply-add (wgmma): four warps multiply 64 rows of A by up to 256 columns of B, straight
// from shared memory and in the background, into sums that they hold in registers.
//
// A step is one row of a box deep: 64 values of K for a 16-bit type, 32 for tf32. Its operands are
//
//   A:  a box for each warpgroup          64 rows of the tile x TILE_K
//   B:  a box for each TILE_K columns     TILE_K x TILE_K
#pragma once

#include "matmul/tma.cuh"
#include "matmul/types.cuh"
#include "matmul/wgmma_instruction.cuh"

constexpr int WARPGROUP = 128;
constexpr int BOX_ROWS = 64;
constexpr int A_BOXES = TILE_M / BOX_ROWS;
constexpr int B_BOXES = TILE_N / TILE_K;
static_assert(TILE_K * sizeof(Element) == ROW_BYTES);

// The warpgroups that multiply. Each takes 64 rows of the tile or, for tf32, its part of the columns.
constexpr int CONSUMERS = !SWAPPED ? A_BOXES : (TILE_N == 256 ? 2 : TILE_N / 64);

using BoxOfA = Box<BOX_ROWS>;
using BoxOfB = Box<TILE_K>;

struct Stage {
  BoxOfA a[A_BOXES];
  BoxOfB b[B_BOXES];
};

// TMA is slow to make the zeros beyond a matrix's last row. So where all of A is lower than a box, its map may load
// only A_ROWS rows. The kernel then clears the spare ones, once.
constexpr int SPARE_BYTES = (BOX_ROWS - A_ROWS) * ROW_BYTES;
constexpr int LOADED_BYTES = sizeof(Stage) - SPARE_BYTES;

// Only dynamic shared memory can exceed 48 KiB. The launch asks for SHARED_BYTES of it.
template <class Layout>
__device__ Layout& dynamic_shared() {
  static_assert(sizeof(Layout) == SHARED_BYTES, "the launch and the kernel disagree about shared memory.");
  extern __shared__ BoxOfA memory[];
  return *reinterpret_cast<Layout*>(memory);
}

__device__ inline int ceil_div(int count, int unit) { return (count + unit - 1) / unit; }

// The origin of a tile of C, counting along its rows.
__device__ inline Position tile_by_rows(int index, int n) {
  const int columns = ceil_div(n, TILE_N);
  return {index / columns * TILE_M, index % columns * TILE_N};
}

// Where a box of a step starts in its matrix, for the tile of C whose origin is `tile`.
__device__ inline Position a_origin(Position tile, int step, int box) {
  return {tile.row + box * BOX_ROWS, step * TILE_K};
}

__device__ inline Position b_origin(Position tile, int step, int box) {
  return {step * TILE_K, tile.column + box * TILE_K};
}

// One thread calls this. A phase of `full` ends when the whole stage has landed.
__device__ inline void load_stage(Stage& stage, const TensorMap& a, const TensorMap& b, Position tile, int step,
                                  Barrier& full) {
  arrive_expecting(full, LOADED_BYTES);
  for (int box = 0; box < A_BOXES; ++box) load_box(stage.a[box], a, a_origin(tile, step, box), full);
  for (int box = 0; box < B_BOXES; ++box) load_box(stage.b[box], b, b_origin(tile, step, box), full);
}

// One thread's share of the tile.
constexpr int SUMS = TILE_M * TILE_N / (CONSUMERS * WARPGROUP);
constexpr int PAIRS = SUMS / 2;
using Sums = float[SUMS];

// Taking it from one lane tells the compiler that the whole warp agrees, which wgmma's descriptors need.
__device__ inline int warpgroup_index() { return __shfl_sync(~0u, threadIdx.x / WARPGROUP, 0); }

// How wgmma finds an operand. Distances are in units of 16 bytes.
__device__ inline unsigned long long describe(const BoxOfA& box) {
  constexpr unsigned long long TO_NEXT_BOX = sizeof box / 16;
  constexpr unsigned long long TO_NEXT_EIGHT_ROWS = 8 * ROW_BYTES / 16;
  constexpr unsigned long long SWIZZLE_128_BYTES = 1;
  const unsigned start = shared_address(&box) / 16 % (1 << 14);
  return start | TO_NEXT_BOX << 16 | TO_NEXT_EIGHT_ROWS << 32 | SWIZZLE_128_BYTES << 62;
}

// An instruction takes a quarter of the step, which is 32 bytes along each row of A.
constexpr int A_QUARTER = ROW_BYTES / 4 / 16;

// Waits until all but the latest PENDING products are done with their operands.
template <int PENDING>
__device__ void wait_for_products() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(PENDING) : "memory");
}

// Waits until the sums may be read. The empty statements keep the compiler from reading them any sooner.
__device__ inline void finish_products(Sums& sums) {
  wait_for_products<0>();
#pragma unroll
  for (float& sum : sums) asm volatile("" : "+f"(sum)::"memory");
}

#if SWAPPED
#include "matmul/wgmma_swapped.cuh"
#else

// Starts sums += a * b over one step, or sums = a * b when `add` is false. All of a warpgroup's threads call it.
__device__ inline void start_product(Sums& sums, BoxOfA (&a)[A_BOXES], BoxOfB (&b)[B_BOXES], int group, bool add) {
  constexpr int B_QUARTER = sizeof(BoxOfB) / 4 / 16;

  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
  for (int quarter = 0; quarter < 4; ++quarter) {
    unsigned long long a_part = describe(a[group]) + quarter * A_QUARTER;
    unsigned long long b_part = describe(b[0]) + quarter * B_QUARTER;
    int add_part = add || quarter > 0;
    WGMMA(TILE_N, TYPE, sums, a_part, b_part, add_part);
  }
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Each warp holds 16 rows of the tile. Sums 2p and 2p + 1 of a thread, its pair p, are neighbours in a row:
//
//                    columns 0 to 7          columns 8 to 15
//   row lane / 4     pair 0 of four lanes    pair 2 of four lanes   ...
//   8 rows lower     pair 1                  pair 3
__device__ inline Position place_of_pair(int pair) {
  const int lane = threadIdx.x % 32;
  return {int(threadIdx.x / 32) * 16 + lane / 4 + pair % 2 * 8, lane % 4 * 2 + pair / 2 * 8};
}

__device__ inline float2 values_of_pair(const Sums& sums, int pair) { return {sums[2 * pair], sums[2 * pair + 1]}; }

#endif
