// Sixteen bytes at a time, which is the most that one thread can move with one instruction.
#pragma once

// How many elements make a chunk: 4 floats, or 8 halves.
template <class T>
constexpr int PER_CHUNK = 16 / sizeof(T);

template <class T>
struct alignas(16) Chunk {
  T at[PER_CHUNK<T>];
};

// The pitch of a matrix as the tuned kernels read it. Rows that are not whole chunks are widened to whole 128 bytes.
template <class T>
__device__ int pitch_of(int columns) {
  constexpr int LINE = 8 * PER_CHUNK<T>;
  return columns % PER_CHUNK<T> == 0 ? columns : (columns + LINE - 1) / LINE * LINE;
}

// The chunk that starts with this element, whose address must be a multiple of 16.
template <class T>
__device__ Chunk<T>& chunk_at(T& element) {
  return reinterpret_cast<Chunk<T>&>(element);
}

template <class T>
__device__ const Chunk<T>& chunk_at(const T& element) {
  return reinterpret_cast<const Chunk<T>&>(element);
}

// A chunk of a row-major matrix, with zeros for what lies beyond it. `column` is a multiple of PER_CHUNK.
// Unless the width is too, most rows start at an address that a wide load cannot take.
template <class T>
__device__ Chunk<T> load_chunk(const T* matrix, int rows, int columns, long long row, int column) {
  Chunk<T> chunk = {};
  if (row >= rows || column >= columns) return chunk;
  const T* first = matrix + row * columns + column;
  if (columns % PER_CHUNK<T> == 0) return chunk_at(*first);
  for (int i = 0; i < PER_CHUNK<T>; ++i) {
    if (column + i < columns) chunk.at[i] = first[i];
  }
  return chunk;
}

// The other way, dropping what lies beyond the matrix.
template <class T>
__device__ void store_chunk(T* matrix, int rows, int columns, long long row, int column, Chunk<T> chunk) {
  if (row >= rows || column >= columns) return;
  T* first = matrix + row * columns + column;
  if (columns % PER_CHUNK<T> == 0) {
    chunk_at(*first) = chunk;
    return;
  }
  for (int i = 0; i < PER_CHUNK<T>; ++i) {
    if (column + i < columns) first[i] = chunk.at[i];
  }
}
