// Stencil, BROKEN ON PURPOSE: a barrier in each arm of an if/else.
//
// Every thread calls __syncthreads() once, so this looks right. But the threads of
// a block must all reach the same call, and these are two. CUDA leaves the outcome
// undefined: it may work, give wrong sums or hang, so only the simulator runs it.
// The cure is one barrier, after the if.
//
// Launch: BLOCK threads per block, one output per thread.
// Watch:  the simulator names both barriers.

constexpr int WINDOW = BLOCK + 2 * RADIUS;

extern "C" __global__ void stencil(const float* __restrict__ in, float* __restrict__ out, long long n) {
  __shared__ float window[WINDOW];

  const int thread = threadIdx.x;
  const long long first = static_cast<long long>(blockIdx.x) * BLOCK;
  const auto fill = [&](int slot) {
    const long long source = first - RADIUS + slot;
    window[slot] = (0 <= source && source < n) ? in[source] : 0.0f;
  };

  // The fault: the threads with several slots to fill wait in one place, and the rest in another.
  if (thread + BLOCK < WINDOW) {
    for (int slot = thread; slot < WINDOW; slot += BLOCK) fill(slot);
    __syncthreads();
  } else {
    fill(thread);
    __syncthreads();
  }
  if (first + thread >= n) return;

  float sum = 0.0f;
  for (int tap = 0; tap <= 2 * RADIUS; ++tap) sum += window[thread + tap];
  out[first + thread] = sum;
}
