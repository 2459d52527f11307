// Throughput: nothing but multiply-adds, in CHAINS independent chains per thread.
//
// Each step of a chain needs the result of the step before, which takes several
// cycles to arrive. A scheduler fills those cycles from other warps, or from the
// same warp's other chains:
//
//   cycle       0  1  2  3  4  5  6  7
//   1 chain     a  .  .  .  a  .  .  .
//   4 chains    a  b  c  d  a  b  c  d
//
// Launch: any grid. Thread t of every block adds its result to totals[t].
// Watch:  with the SMs full, the rate is the number of units. In `ilp`, with one
//         warp per scheduler, it grows with --chains.

#include "throughput/numbers.cuh"

// Long enough that the loop's own instructions hardly count, and short enough for the instruction cache.
constexpr int UNROLLED = 256 / CHAINS;

extern "C" __global__ void multiply_add(const int* __restrict__ in, int* totals, int rounds, int unit) {
  const NUMBER one = NUMBER::from(unit);
  unsigned total = in[threadIdx.x];

  // Each round starts again from small numbers, which every type holds exactly. They depend on the round before,
  // so no round can be left out.
  for (int round = 0; round < rounds; ++round) {
    NUMBER chains[CHAINS];
    for (int chain = 0; chain < CHAINS; ++chain) chains[chain] = NUMBER::from(total % 64 + chain);

#pragma unroll UNROLLED
    for (int step = 0; step < STEPS; ++step) {
#pragma unroll
      for (NUMBER& chain : chains) chain.step(one);
    }

    for (const NUMBER& chain : chains) total += chain.whole();
  }
  atomicAdd(&totals[threadIdx.x], total);
}
