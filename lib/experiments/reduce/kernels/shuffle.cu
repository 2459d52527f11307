// Reduce: warp shuffles.
//
//   out[block] = the sum, minimum or maximum of one block of elements
//
// In `sequential`, every round is two loads, a store and a barrier. But the lanes
// of a warp can read each other's registers. Here each warp folds its 32 values in
// five shuffles, and only one value per warp goes through shared memory:
//
//   warp 0    warp 1    warp 2   ...   shuffles
//      \        |        /             shared memory, and the only barrier
//            warp 0                    shuffles
//
// Launch: BLOCK threads per block, one element per thread.
// Watch:  shared memory traffic all but disappears.

#include "reduce/block_reduce.cuh"

extern "C" __global__ void reduce(const Element* __restrict__ in, Element* __restrict__ out, long long n) {
  const int thread = threadIdx.x;
  const long long index = static_cast<long long>(blockIdx.x) * BLOCK + thread;

  const Element total = block_reduce(index < n ? in[index] : IDENTITY);
  if (thread == 0) out[blockIdx.x] = total;
}
