// From a warpgroup's sums to the elements of C.
#pragma once

#include "matmul/wgmma.cuh"

template <class T>
__device__ auto round_pair(float2 values) {
  return values;
}
template <>
__device__ inline auto round_pair<__half>(float2 values) {
  return __float22half2_rn(values);
}
template <>
__device__ inline auto round_pair<__nv_bfloat16>(float2 values) {
  return __float22bfloat162_rn(values);
}

template <class T>
using Pair = decltype(round_pair<T>({}));

// Each thread writes its own sums to a row-major m x n matrix.
template <class T>
__device__ void store_sums(const Sums& sums, T* c, Position tile, int m, int n) {
#pragma unroll
  for (int pair = 0; pair < PAIRS; ++pair) {
    const int row = tile.row + place_of_pair(pair).row;
    const int column = tile.column + place_of_pair(pair).column;
    if (row >= m || column >= n) continue;

    const Pair<T> values = round_pair<T>(values_of_pair(sums, pair));
    T* to = c + size_t(row) * n + column;
    if (n % 2 == 0) {
      *reinterpret_cast<Pair<T>*>(to) = values;
    } else {  // every other row is misaligned for a pair
      to[0] = values.x;
      if (column + 1 < n) to[1] = values.y;
    }
  }
}

constexpr int WARP_ROWS = 16;

// With two boxes a warp can fill one while TMA empties the other.
template <int BOXES>
struct StoreBuffers {
  Box<WARP_ROWS> boxes[BOXES];
};

// The warp hands its sums to TMA, a box at a time, and does not wait for the last of them to arrive. It takes
// sums that are not swapped.
template <int BOXES>
__device__ void send_sums(const Sums& sums, StoreBuffers<BOXES>& buffers, const TensorMap& c, Position tile) {
  constexpr int BOX_COLUMNS = ROW_BYTES / sizeof(Element);
  constexpr int BOX_PAIRS = BOX_COLUMNS / 4;
  const Position origin{tile.row + int(threadIdx.x) / 32 * WARP_ROWS, tile.column};
  const bool sender = threadIdx.x % 32 == 0;

#pragma unroll
  for (int turn = 0; turn < TILE_N / BOX_COLUMNS; ++turn) {
    Box<WARP_ROWS>& box = buffers.boxes[turn % BOXES];
    if (sender && turn == 0) wait_for_stores<0>();  // the tile before may have ended in either box
    if (sender && turn > 0) wait_for_stores<BOXES - 1>();
    __syncwarp();  // TMA has read what the box held before
#pragma unroll
    for (int pair = 0; pair < BOX_PAIRS; ++pair) {
      const Position place = place_of_pair(pair);
      *static_cast<Pair<Element>*>(box.at(place.row % WARP_ROWS, place.column * sizeof(Element))) =
          round_pair<Element>(values_of_pair(sums, turn * BOX_PAIRS + pair));
    }
    publish_to_tma();
    __syncwarp();  // every lane's pairs are in the box
    if (sender) store_box(box, c, {origin.row, origin.column + turn * BOX_COLUMNS});
  }
}
