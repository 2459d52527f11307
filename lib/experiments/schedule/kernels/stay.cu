// Scheduling: each block stays for a fixed time, and notes where and when.
//
// A grid may have any number of blocks, but an SM holds only a few at once. The
// rest queue, and each starts wherever a place comes free. Blocks that all take
// equally long therefore run in waves, and a last wave that is nearly empty takes
// as long as a full one.
//
//   SM 0   [ block 0 ][ block 3 ][ block 6 ]
//   SM 1   [ block 1 ][ block 4 ]
//   SM 2   [ block 2 ][ block 5 ]  the tail
//
// The kernel does not know how many SMs there are, which is why it runs unchanged
// on a few of them. Waiting stands in for work whose time does not depend on what
// else the SM is doing.
//
// Launch: any grid, block and dynamic shared memory.
// Watch:  one block more than a whole number of waves costs a whole wave.

#include "schedule/visit.cuh"

// One clock for all the SMs. Before Hopper it may advance only once a microsecond.
__device__ long long nanoseconds() {
  long long now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}

__device__ int this_sm() {
  int sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  return sm;
}

extern "C" __global__ void stay(const int* __restrict__ in, int* __restrict__ out, cudalab::schedule::Visit* visits,
                                long long stay_ns) {
  if (threadIdx.x == 0) {
    const long long start = nanoseconds();
    long long now = start;
    while (now - start < stay_ns) now = nanoseconds();
    visits[blockIdx.x] = {start, now, this_sm()};
  }

  // The other warps keep their places until the first is done. The count shows that all of them came.
  const int threads = __syncthreads_count(1);
  if (threadIdx.x == 0) out[blockIdx.x] = in[blockIdx.x] + threads;
}
