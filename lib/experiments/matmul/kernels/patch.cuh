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

// A matrix may end within a chunk. A copy would read only its first bytes, but compute-sanitizer reports it as reading
// all 16. So the thread that meets that chunk sets it aside, and moves it by hand once its other copies have started.
struct LastChunk {
  const Element* from;
  Element* to = nullptr;
  int bytes = 0;

  __device__ LastChunk(const Element* matrix, long long elements) : from(matrix + elements / CHUNK * CHUNK) {}

  __device__ void move() const {
    if (to == nullptr) return;
    Chunk<Element> chunk = {};
    for (int i = 0; i < CHUNK - 1; ++i) {
      if (i * sizeof(Element) < bytes) chunk.at[i] = from[i];
    }
    chunk_at(*to) = chunk;
  }
};

template <int ROWS, int COLUMNS, int PADDING, bool ALIGNED>
struct alignas(16) Patch {
  static constexpr bool SHIFTED = !ALIGNED && sizeof(Element) == 2;
  static constexpr int UNIT = ALIGNED || SHIFTED ? CHUNK : 1;  // the elements of one copy
  static constexpr int WIDTH = COLUMNS / UNIT;
  static_assert(THREADS % WIDTH == 0 && (!SHIFTED || THREADS / WIDTH % CHUNK == 0));

  Element at[ROWS][COLUMNS + PADDING];

  __device__ static int shift_of(unsigned row, unsigned pitch) { return SHIFTED ? row * pitch % CHUNK : 0; }

  // `corner` is a multiple of eight rows and columns into a matrix of that pitch. Only so many rows and columns are
  // read from there on, and the rest of the patch becomes zero.
  __device__ void start_fetch(const Element* corner, int pitch, int rows, int columns, LastChunk& last) {
    // One thread's copies go to the same place in every stride-th row. Those rows are all shifted alike.
    const auto copy_down = [&](int row, int stride, int place) {
      const int column = place - shift_of(row, pitch);
      const int bytes = min(max(columns - column, 0), UNIT) * sizeof(Element);
      const Element* from = corner + 1LL * row * pitch + column;
#pragma unroll
      for (int pass = 0; pass < ROWS; pass += stride, from += 1LL * stride * pitch) {
        if (pass + stride > ROWS && row + pass >= ROWS) break;
        Element* to = &at[row + pass][place];
        const bool inside = row + pass < rows && bytes > 0;
        if constexpr (!SHIFTED) {
          start_copy<UNIT * sizeof(Element)>(to, from, inside);
        } else if (inside && from == last.from) {
          last.to = to;
          last.bytes = bytes;
        } else {
          start_part_of_copy(to, from, inside ? bytes : 0);
        }
      }
    };
    copy_down(threadIdx.x / WIDTH, THREADS / WIDTH, threadIdx.x % WIDTH * UNIT);
    if (SHIFTED) copy_down(threadIdx.x, THREADS, COLUMNS);
  }
};

struct Stage {
  Patch<TILE_M, TILE_K, CHUNK, A_ALIGNED> a;
  Patch<TILE_K, TILE_N, 8, B_ALIGNED> b;

  // For the tile of C at (top, left), from depth `start` on but not beyond `end`.
  __device__ void start_fetch(const Element* all_a, const Element* all_b, int m, int n, int k, int top, int left,
                              int start, int end) {
    LastChunk last_of_a(all_a, 1LL * m * k);
    LastChunk last_of_b(all_b, 1LL * k * n);
    a.start_fetch(all_a + 1LL * top * k + start, k, m - top, end - start, last_of_a);
    b.start_fetch(all_b + 1LL * start * n + left, n, end - start, n - left, last_of_b);
    last_of_a.move();
    last_of_b.move();
  }
};
