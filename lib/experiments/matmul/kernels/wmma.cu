// Matmul on tensor cores, through CUDA's warp matrix functions.
//
// In `warps` a warp multiplies its tile one depth at a time, 32 multiply-adds to an instruction. A tensor core
// multiplies small matrices whole: with one call, a warp adds a 16 x 16 by 16 x 16 product to its sums. The operands
// are fragments, which are spread over the registers of the warp's lanes in a way that this interface hides. The loop
// around them is the one that we had before.
//
//          warp's tile, 64 x 32:   sum[i][j] += from_a[i] * from_b[j], where each is now a matrix
//
// Launch: THREADS threads per block, one block for each TILE_M x TILE_N piece of C.
// Watch:  several times the speed of any f32 variant, yet far from cuBLAS. The tensor cores mostly wait for tiles.

#include <mma.h>

#include "matmul/chunks.cuh"
#include "matmul/types.cuh"

using namespace nvcuda::wmma;

constexpr int CHUNK = PER_CHUNK<Element>;
constexpr int TILE_K = 4 * CHUNK;
constexpr int WARP_M = 64;
constexpr int WARP_N = 32;
static_assert(THREADS / 32 * WARP_M * WARP_N == TILE_M * TILE_N);

// A fragment is 32 bytes deep: 16 halves, or 8 floats that the tensor core reads as tf32.
constexpr int SIDE = 16;
constexpr int DEEP = 2 * CHUNK;

namespace multiplied_as {
#if __CUDA_ARCH__ >= 800
using tf32 = precision::tf32;
#endif
using f16 = __half;
using bf16 = __nv_bfloat16;
}  // namespace multiplied_as

template <class Use>
using Factor = fragment<Use, SIDE, SIDE, DEEP, multiplied_as::TYPE, row_major>;
using Sum = fragment<accumulator, SIDE, SIDE, DEEP, float>;

template <class Fragment, class T>
__device__ void load_factor(Fragment& factor, const T* corner, int pitch) {
  load_matrix_sync(factor, corner, pitch);
  if constexpr (sizeof(T) == 4) {
    for (T& value : factor.x) value = __float_to_tf32(value);
  }
}

extern "C" __global__ void __launch_bounds__(THREADS, 2)
    matmul_wmma(const Element* __restrict__ a, const Element* __restrict__ b, Element* __restrict__ c, int m, int n,
                int k) {
  // A fragment's rows are read together. The padding puts them in different banks.
  __shared__ alignas(32) Element a_tile[TILE_M][TILE_K + CHUNK];
  __shared__ alignas(32) Element b_tile[TILE_K][TILE_N + 8];
  __shared__ alignas(32) float finished[THREADS / 32][SIDE][SIDE];

  const int thread = threadIdx.x;
  const int warp = thread / 32;
  const int lane = thread % 32;
  const int top = blockIdx.y * TILE_M;
  const int left = blockIdx.x * TILE_N;
  const int warp_row = warp / (TILE_N / WARP_N) * WARP_M;
  const int warp_column = warp % (TILE_N / WARP_N) * WARP_N;

  Sum sum[WARP_M / SIDE][WARP_N / SIDE];
  for (auto& row : sum) {
    for (Sum& one : row) fill_fragment(one, 0.0f);
  }

  for (int start = 0; start < k; start += TILE_K) {
    for (int pass = 0; pass < TILE_M * TILE_K / CHUNK; pass += THREADS) {
      const int row = (pass + thread) / (TILE_K / CHUNK);
      const int depth = (pass + thread) % (TILE_K / CHUNK) * CHUNK;
      chunk_at(a_tile[row][depth]) = load_chunk(a, m, k, top + row, start + depth);
    }
    for (int pass = 0; pass < TILE_K * TILE_N / CHUNK; pass += THREADS) {
      const int depth = (pass + thread) / (TILE_N / CHUNK);
      const int column = (pass + thread) % (TILE_N / CHUNK) * CHUNK;
      chunk_at(b_tile[depth][column]) = load_chunk(b, k, n, start + depth, left + column);
    }
    __syncthreads();  // the tiles are whole before anyone reads them

    for (int depth = 0; depth < TILE_K; depth += DEEP) {
      Factor<matrix_a> from_a[WARP_M / SIDE];
      Factor<matrix_b> from_b[WARP_N / SIDE];
      for (int i = 0; i < WARP_M / SIDE; ++i)
        load_factor(from_a[i], &a_tile[warp_row + i * SIDE][depth], TILE_K + CHUNK);
      for (int j = 0; j < WARP_N / SIDE; ++j)
        load_factor(from_b[j], &b_tile[depth][warp_column + j * SIDE], TILE_N + 8);
      for (int i = 0; i < WARP_M / SIDE; ++i) {
        for (int j = 0; j < WARP_N / SIDE; ++j) mma_sync(sum[i][j], from_a[i], from_b[j], sum[i][j]);
      }
    }
    __syncthreads();  // everyone has read them before anyone overwrites them
  }

  // A fragment can only be stored whole and as floats, so it goes through shared memory to be trimmed and rounded.
#pragma unroll
  for (int i = 0; i < WARP_M / SIDE; ++i) {
#pragma unroll
    for (int j = 0; j < WARP_N / SIDE; ++j) {
      store_matrix_sync(&finished[warp][0][0], sum[i][j], SIDE, mem_row_major);
      __syncwarp();  // lanes read what other lanes stored
      for (int y = lane / SIDE; y < SIDE; y += 32 / SIDE) {
        const long long row = top + warp_row + i * SIDE + y;
        const int column = left + warp_column + j * SIDE + lane % SIDE;
        if (row < m && column < n) c[row * n + column] = Element(finished[warp][y][lane % SIDE]);
      }
      __syncwarp();  // and have done so before the next fragment lands there
    }
  }
}
