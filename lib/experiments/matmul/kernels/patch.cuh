// A piece of a row-major matrix in shared memory, copied there asynchronously wherever the matrix's rows start.
//
// A copy moves 16 or 4 bytes, from an address that is a multiple of that. Where rows start on 16 bytes (ALIGNED), they
// come in chunks. Otherwise floats come one by one. Halves cannot, so their rows come in the chunks that they lie in,
// and arrive shifted by as much as they were misaligned:
//
//          row 0:  |0 1 2 3 4 5 6 7|8 9 . . . . . .|      a matrix with 10 columns
//          row 1:  |x x 0 1 2 3 4 5|6 7 8 9 . . . .|      x: the end of the row before
//          row 2:  |x x x x 0 1 2 3|4 5 6 7 8 9 . .|      .: zero
//
// The padding after each row has room for the shift, and puts the next row in other banks.
#pragma once

#include "matmul/async_copy.cuh"
#include "matmul/chunks.cuh"
#include "matmul/types.cuh"

constexpr int CHUNK = PER_CHUNK<Element>;

template <int ROWS, int COLUMNS, int PADDING, bool ALIGNED>
struct alignas(16) Patch {
  static constexpr bool SHIFTED = !ALIGNED && sizeof(Element) == 2;
  static constexpr int UNIT = ALIGNED || SHIFTED ? CHUNK : 1;  // the elements of one copy
  static constexpr int WIDTH = COLUMNS / UNIT;

  Element at[ROWS][COLUMNS + PADDING];

  __device__ static int shift_of(unsigned row, unsigned pitch) { return SHIFTED ? row * pitch % CHUNK : 0; }

  // `corner` is a multiple of eight rows and columns into a matrix of that pitch. Only so many rows and columns are
  // read from there on, and the rest of the patch becomes zero.
  __device__ void start_fetch(const Element* corner, int pitch, int rows, int columns) {
    static_assert(THREADS % WIDTH == 0 && (!SHIFTED || THREADS / WIDTH % CHUNK == 0));
    copy_down<THREADS / WIDTH>(threadIdx.x / WIDTH, threadIdx.x % WIDTH * UNIT, corner, pitch, rows, columns);
    if constexpr (SHIFTED) copy_down<THREADS>(threadIdx.x, COLUMNS, corner, pitch, rows, columns);
  }

 private:
  // One thread's copies, to the same place in every STRIDE-th row. Those rows are all shifted alike.
  template <int STRIDE>
  __device__ void copy_down(int row, int place, const Element* corner, int pitch, int rows, int columns) {
    const int column = place - shift_of(row, pitch);
    const int bytes = min(max(columns - column, 0), UNIT) * sizeof(Element);
    const Element* from = corner + 1LL * row * pitch + column;
#pragma unroll
    for (int pass = 0; pass < ROWS; pass += STRIDE, from += 1LL * STRIDE * pitch) {
      if (pass + STRIDE > ROWS && row + pass >= ROWS) break;
      if constexpr (SHIFTED) {
        start_part_of_copy(&at[row + pass][place], from, row + pass < rows ? bytes : 0);
      } else {
        start_copy<UNIT * sizeof(Element)>(&at[row + pass][place], from, row + pass < rows && bytes > 0);
      }
    }
  }
};

struct Stage {
  Patch<TILE_M, TILE_K, CHUNK, A_ALIGNED> a;
  Patch<TILE_K, TILE_N, 8, B_ALIGNED> b;
};
