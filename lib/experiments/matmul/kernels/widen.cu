// Copies a matrix into one whose rows start on 128 bytes, with zeros in the added columns.
//
// Launch: one thread for each chunk of the copy.

#include "matmul/chunks.cuh"
#include "matmul/types.cuh"

extern "C" __global__ void matmul_widen(const Element* __restrict__ from, Chunk<Element>* __restrict__ to, int rows,
                                        int columns) {
  const long long chunk = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  const int per_row = pitch_of<Element>(columns) / PER_CHUNK<Element>;
  const long long row = chunk / per_row;
  if (row < rows) to[chunk] = load_chunk(from, rows, columns, row, chunk % per_row * PER_CHUNK<Element>);
}
