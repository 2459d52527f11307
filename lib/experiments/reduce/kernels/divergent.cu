// Reduce: a tree in shared memory.
//
//   out[block] = the sum, minimum or maximum of one block of elements
//
// In `atomic`, n additions wait in one queue. Here each block adds pairs, then
// pairs of pairs, and the host launches the kernel again on the results until one
// is left. This tree and the next two follow Mark Harris, "Optimizing Parallel
// Reduction in CUDA".
//
//   slot:      0 1 2 3 4 5 6 7
//   stride 1:  0-+ 2-+ 4-+ 6-+     the number is the thread that adds
//   stride 2:  0---+   4---+
//   stride 4:  0-------+
//
// Launch: BLOCK threads per block, one element per thread.
// Watch:  the working threads are scattered, so every warp diverges and none can rest.

#include "reduce/operation.cuh"

extern "C" __global__ void reduce(const Element* __restrict__ in, Element* __restrict__ out, long long n) {
  __shared__ Element partial[BLOCK];

  const int thread = threadIdx.x;
  const long long index = static_cast<long long>(blockIdx.x) * BLOCK + thread;
  partial[thread] = index < n ? in[index] : IDENTITY;

  for (int stride = 1; stride < BLOCK; stride *= 2) {
    // Each round reads slots that other threads wrote in the round before.
    __syncthreads();
    if (thread % (2 * stride) == 0 && thread + stride < BLOCK) {
      partial[thread] = combine(partial[thread], partial[thread + stride]);
    }
  }

  if (thread == 0) out[blockIdx.x] = partial[0];
}
