// The WAYS blocks of a cluster share one tile of C: each sums a part of k, and then they add up their sums.
//
// work_items.cuh does that through global memory and a second launch, which is half the time of a small problem. Here
// every block leaves its sums in its own shared memory, where the others can read them. A block may hold several sets
// of sums, one for each of its GROUPS of warps. The order of the additions is fixed, so the result repeats.
//
// The way through shared memory pays even for a lone block: however the sums lay in the registers, and however C's rows
// are aligned, a warp now writes neighbouring addresses.
#pragma once

#include "matmul/chunks.cuh"
#include "matmul/types.cuh"

#if WAYS > 1
#define IN_CLUSTERS __cluster_dims__(WAYS)
#else
#define IN_CLUSTERS
#endif

// The grid has WAYS blocks along x for each tile across, and one along y for each tile down.
struct BlockWork {
  int top = blockIdx.y * TILE_M;
  int left = blockIdx.x / WAYS * TILE_N;
  int begin;  // the depths from here to just before `end`, which may be none
  int end;

  // Every part but the last is a multiple of `unit` deep.
  __device__ BlockWork(int k, int unit) {
    const int each = (k + WAYS * unit - 1) / (WAYS * unit) * unit;
    begin = blockIdx.x % WAYS * each;
    end = min(begin + each, k);
  }
};

struct alignas(16) TileSums {
  float at[GROUPS][TILE_M][TILE_N + 8];

  // The same place in another block of the cluster.
  __device__ const TileSums& in_block(int rank) const {
#if WAYS > 1
    return *static_cast<const TileSums*>(__cluster_map_shared_rank(this, rank));
#else
    return *this;
#endif
  }
};

// Neighbouring outputs that one thread adds up and stores.
constexpr int RUN = C_ALIGNED ? 4 : 1;

template <class T>
struct alignas(RUN * sizeof(T)) Run {
  T at[RUN];
};

__device__ inline Run<Element> add_up(const TileSums& sums, int row, int column) {
  Run<float> total;
#pragma unroll
  for (int set = 0; set < WAYS * GROUPS; ++set) {
    const auto part = reinterpret_cast<const Run<float>&>(sums.in_block(set / GROUPS).at[set % GROUPS][row][column]);
    for (int i = 0; i < RUN; ++i) total.at[i] = set == 0 ? part.at[i] : total.at[i] + part.at[i];
  }
  Run<Element> outputs;
  for (int i = 0; i < RUN; ++i) outputs.at[i] = Element(total.at[i]);
  return outputs;
}

// All threads of each block call this, once they have put their sums in `sums`.
template <int THREADS_IN_BLOCK>
__device__ void add_up_and_store(const TileSums& sums, Element* c, int m, int n, const BlockWork& work) {
  if (WAYS == 1) __syncthreads();  // all sums are in place
  if (WAYS > 1) asm volatile("barrier.cluster.arrive.aligned;\n barrier.cluster.wait.aligned;" ::: "memory");

  // A thread goes down a column, so that each address is one addition away from the last. The blocks take rows in turn.
  constexpr int ACROSS = TILE_N / RUN < 128 ? TILE_N / RUN : 128;
  constexpr int DOWN = THREADS_IN_BLOCK / ACROSS;
  const int first_row = threadIdx.x / ACROSS * WAYS + blockIdx.x % WAYS;
  const int rows = threadIdx.x < DOWN * ACROSS ? min(TILE_M, m - work.top) : 0;
#pragma unroll
  for (int pass = 0; pass < TILE_N; pass += ACROSS * RUN) {
    const int column = pass + threadIdx.x % ACROSS * RUN;
    if (work.left + column >= n) break;
    Element* to = c + 1LL * (work.top + first_row) * n + work.left + column;
#pragma unroll(WAYS* GROUPS > 2 ? 1 : 4)
    for (int row = first_row; row < rows; row += DOWN * WAYS, to += 1LL * DOWN * WAYS * n) {
      reinterpret_cast<Run<Element>&>(*to) = add_up(sums, row, column);
    }
  }

  // A block's shared memory ends with it, so each stays until the others have read its sums.
  if (WAYS > 1) asm volatile("barrier.cluster.arrive.relaxed;\n barrier.cluster.wait;" ::: "memory");
}
