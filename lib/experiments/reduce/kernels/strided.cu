// Reduce: give the work to the first threads.
//
//   out[block] = the sum, minimum or maximum of one block of elements
//
// In `divergent`, a few lanes of every warp work while the rest wait. Here the same
// pairs go to threads 0, 1, 2, ..., so that whole warps either work or rest.
//
//   slot:      0 1 2 3 4 5 6 7
//   stride 1:  0-+ 1-+ 2-+ 3-+     the number is the thread that adds
//   stride 2:  0---+   1---+
//   stride 4:  0-------+
//
// But neighbouring lanes now reach 2, 4, 8, ... slots apart. Shared memory has 32
// banks, and lanes that want different words of one bank take turns.
//
// Launch: BLOCK threads per block, one element per thread.
// Watch:  divergent branches fall, and bank conflicts appear.

#include "reduce/operation.cuh"

extern "C" __global__ void reduce(const Element* __restrict__ in, Element* __restrict__ out, long long n) {
  __shared__ Element partial[BLOCK];

  const int thread = threadIdx.x;
  const long long index = static_cast<long long>(blockIdx.x) * BLOCK + thread;
  partial[thread] = index < n ? in[index] : IDENTITY;

  for (int stride = 1; stride < BLOCK; stride *= 2) {
    // Each round reads slots that other threads wrote in the round before.
    __syncthreads();
    const int slot = 2 * stride * thread;
    if (slot + stride < BLOCK) partial[slot] = combine(partial[slot], partial[slot + stride]);
  }

  if (thread == 0) out[blockIdx.x] = partial[0];
}
