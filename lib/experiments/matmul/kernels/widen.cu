// Copies matrices into ones whose rows start on 128 bytes, with zeros in the added columns. One launch does A and B.
//
// Launch: one thread for each chunk of the first copy, and then for each of the second.

#include "matmul/chunks.cuh"
#include "matmul/early_start.cuh"
#include "matmul/types.cuh"

struct Widening {
  const Element* from;
  Chunk<Element>* to;
  int rows;  // none, for a matrix that needs no copy
  int columns;
};

extern "C" __global__ void matmul_widen(Widening first, Widening second) {
  let_next_kernel_start();
  const auto chunks_in_row = [](const Widening& job) { return pitch_of<Element>(job.columns) / PER_CHUNK<Element>; };
  const long long index = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  const long long in_first = 1LL * first.rows * chunks_in_row(first);

  const Widening job = index < in_first ? first : second;
  const long long chunk = index < in_first ? index : index - in_first;
  const long long row = chunk / chunks_in_row(job);
  const int column = chunk % chunks_in_row(job) * PER_CHUNK<Element>;
  if (row < job.rows) job.to[chunk] = load_chunk(job.from, job.rows, job.columns, row, column);
}
