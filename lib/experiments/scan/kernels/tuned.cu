// Scan: look back less often and further, and never clear the flags.
//
// A step of looking back takes a trip to L2. If more tiles finish during that trip than the step covers, the walk grows
// ever longer, and `look-back` waits on it. Here tiles are larger, and a step asks for WINDOWS x 32 states at once.
//
// `look-back` also needs its scratch cleared before every launch, which is much of the time on a small array. Here the
// tickets count on from launch to launch. So a ticket tells which launch this is, and the flags of earlier ones are
// simply not those that this launch waits for.
//
// Launch: as `look-back`. `scratch` is zero before the first launch, and every launch has the same grid.
// Watch:  one launch and no fill. On a GPU, the speed beside CUB's as --n shrinks.

#include "scan/state.cuh"
#include "scan/tile.cuh"

constexpr int WINDOWS = 2;

struct Flags {
  unsigned total;
  unsigned complete;
};

__device__ ELEMENT look_back(Scratch* scratch, int number, Flags flags) {
  ELEMENT offset = 0;
  for (int earlier = number - 1 - threadIdx.x;; earlier -= 32 * WINDOWS) {
    State states[WINDOWS];
#pragma unroll
    for (int window = 0; window < WINDOWS; ++window) {
      states[window] = earlier >= 32 * window ? peek(scratch, earlier - 32 * window) : State{0, flags.complete};
    }
#pragma unroll
    for (int window = 0; window < WINDOWS; ++window) {
      const State state = await(scratch, earlier - 32 * window, states[window], flags.total, flags.complete);
      if (add_states(offset, state.sum, state.flag == flags.complete)) return offset;
    }
  }
}

__device__ void prefetch_to_l2(const void* address) { asm volatile("prefetch.global.L2 [%0];" ::"l"(address)); }

// While a block looks back it loads nothing. So each block asks L2 for a tile that a later one will draw.
__device__ void prefetch_tiles(const ELEMENT* in, long long n) {
  constexpr int LEAD = SMS / 2;
  const long long own = static_cast<long long>(blockIdx.x) * TILE + threadIdx.x * (TILE / BLOCK);
  if (blockIdx.x < LEAD && own < n) prefetch_to_l2(in + own);
  if (own + LEAD * TILE < n) prefetch_to_l2(in + own + LEAD * TILE);
}

extern "C" __global__ void __launch_bounds__(BLOCK, 1024 / BLOCK)
    scan(const ELEMENT* __restrict__ in, ELEMENT* __restrict__ out, long long n, Scratch* scratch) {
  __shared__ int drawn;
  __shared__ ELEMENT offset;

  unsigned long long ticket = 0;
  if (threadIdx.x == 0) ticket = atomicAdd(&scratch->tickets, 1ULL);

  // Where each block has an SM of its own, none can keep an earlier one from starting. Its loads need not wait then.
  int number = blockIdx.x;
  if (gridDim.x > SMS) {
    prefetch_tiles(in, n);
    if (threadIdx.x == 0) drawn = ticket % gridDim.x;
    __syncthreads();  // everyone reads the ticket
    number = drawn;
  }

  Tile tile(in, n, number);
  const ELEMENT total = tile.scan();

  if (threadIdx.x < 32) {
    const unsigned launch = __shfl_sync(~0U, unsigned(ticket / gridDim.x), 0);
    const Flags flags{2 * launch + 1, 2 * launch + 2};
    if (threadIdx.x == 0) publish(scratch, number, {total, flags.total});
    const ELEMENT before = look_back(scratch, number, flags);
    if (threadIdx.x == 0) {
      publish(scratch, number, {before + total, flags.complete});
      offset = before;
    }
  }
  __syncthreads();  // everyone reads the offset

  tile.store(out, n, offset);
}
