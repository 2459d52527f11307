// Latency: follow a ring of indices, in which each load's address is the result of the load before.
//
// Nothing can overlap, so the time per hop is the latency of one load, and of the
// one instruction that turns an index into an address.
#pragma once

struct Elapsed {
  long long cycles;
  long long nanoseconds;
};

__device__ Elapsed now() {
  long long nanoseconds;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds) : : "memory");
  return {clock64(), nanoseconds};
}

// For one thread. Where it ends up shows that it made every hop.
__device__ void chase(const int* ring, int hops, int* end, Elapsed* elapsed) {
  const Elapsed start = now();
  int at = 0;
#pragma unroll 32
  for (int hop = 0; hop < hops; ++hop) at = ring[at];
  *end = at;  // this store waits for the last load, so the clock is read after it
  const Elapsed stop = now();
  *elapsed = {stop.cycles - start.cycles, stop.nanoseconds - start.nanoseconds};
}
