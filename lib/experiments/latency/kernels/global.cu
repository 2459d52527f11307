// Latency: chase through global memory.
//
// The size of the ring alone decides which level answers. After one lap, a ring
// that fits in a cache is all there. In a ring that is much larger, the next node
// is always the one that was used longest ago, so every hop misses.
//
// Each node has a cache line to itself and leads to one far away, so that no load
// brings in the next by luck.
//
//   | 0 . . . | 1 . . . | 2 . . . | 3 . . . | 4 . . . |     0 -> 3 -> 1 -> 4 -> 2 -> 0
//
// Launch: `link` with a thread per node, and then `chase_global` with one block.
// Watch:  cycles per hop step up as --footprint outgrows each cache.

#include "latency/chase.cuh"

extern "C" __global__ void link(int* ring, int nodes, int leap) {
  const int node = blockIdx.x * blockDim.x + threadIdx.x;
  if (node < nodes) ring[node * LINE_WORDS] = (node + leap) % nodes * LINE_WORDS;
}

extern "C" __global__ void chase_global(const int* ring, int nodes, int leap, int hops, int* end, Elapsed* elapsed) {
  // The whole block shares the first lap, in the order of the ring: one thread would take seconds.
  bool broken = false;
  for (long long hop = threadIdx.x; hop < nodes; hop += blockDim.x) broken |= ring[hop * leap % nodes * LINE_WORDS] < 0;

  // The barrier ends the lap. Using what was loaded keeps the compiler from dropping it.
  if (__syncthreads_or(broken)) return;

  if (threadIdx.x == 0) chase(ring, hops, end, elapsed);
}
