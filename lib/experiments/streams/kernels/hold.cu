// Streams: a block that holds its place on an SM for a while, and notes when it came and went.
//
// It does no work, so what it records is the doing of the GPU's scheduler alone.
//
// Launch: any grid and block; one Visit per block.
// Watch:  the timelines of `order`, `equal-priority` and `high-priority`.

#include "streams/visit.cuh"

// Unlike clock64(), this is the same clock on every SM.
__device__ unsigned long long now_ns() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

extern "C" __global__ void hold(cudalab::streams::Visit* visits, unsigned* tickets, unsigned long long duration_ns) {
  if (threadIdx.x == 0) {
    cudalab::streams::Visit& visit = visits[blockIdx.x];
    visit.start_ticket = atomicAdd(tickets, 1);
    const unsigned long long start = now_ns();
    unsigned long long end = start;
    while (end - start < duration_ns) end = now_ns();
    visit.start_ns = start;
    visit.end_ns = end;
    visit.end_ticket = atomicAdd(tickets, 1);
  }

  // Warps that left early would give their places to the next block.
  __syncthreads();
}
