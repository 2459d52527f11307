// Reduce: sequential addressing.
//
//   out[block] = the sum, minimum or maximum of one block of elements
//
// In `strided`, lanes collide in the banks. Here the upper half of the live slots
// folds onto the lower half, so neighbouring lanes touch neighbouring words.
//
//   slot:    0 1 2 3 4 5 6 7
//   live 8:  0 1 2 3 0 1 2 3       the number is the thread that reads
//   live 4:  0 1 0 1
//   live 2:  0 0
//
// Halves round up, which leaves the middle slot of an odd count for the next round.
//
// Launch: BLOCK threads per block, one element per thread.
// Watch:  bank conflicts return to zero.

#include "reduce/operation.cuh"

extern "C" __global__ void reduce(const Element* __restrict__ in, Element* __restrict__ out, long long n) {
  __shared__ Element partial[BLOCK];

  const int thread = threadIdx.x;
  const long long index = static_cast<long long>(blockIdx.x) * BLOCK + thread;
  partial[thread] = index < n ? in[index] : IDENTITY;

#pragma unroll
  for (int live = BLOCK; live > 1; live = (live + 1) / 2) {
    // Each round reads slots that other threads wrote in the round before.
    __syncthreads();
    const int partner = thread + (live + 1) / 2;
    if (partner < live) partial[thread] = combine(partial[thread], partial[partner]);
  }

  if (thread == 0) out[blockIdx.x] = partial[0];
}
