// Latency: chase through shared memory.
//
// Launch: one block.
// Watch:  cycles per hop, beside `l1`. The two are the same memory, but a shared
//         load has no tag to look up.

#include "latency/chase.cuh"

extern "C" __global__ void chase_shared(int leap, int hops, int* end, Elapsed* elapsed) {
  __shared__ int ring[NODES];

  for (int node = threadIdx.x; node < NODES; node += blockDim.x) ring[node] = (node + leap) % NODES;
  __syncthreads();  // the ring is whole before anyone follows it

  if (threadIdx.x == 0) chase(ring, hops, end, elapsed);
}
