// Stencil, BROKEN ON PURPOSE: `shared` without its barrier.
//
// Warps run at their own pace. One whose loads come back early goes on to read
// slots that its neighbour has not filled yet, and adds up whatever was there.
// Most outputs are right all the same, and on some runs all of them are, which is
// what makes a race hard to find by testing.
//
// Launch: BLOCK threads per block, one output per thread.
// Watch:  a GPU counts the wrong outputs; the simulator names the two racing lines.

constexpr int WINDOW = BLOCK + 2 * RADIUS;

extern "C" __global__ void stencil(const float* __restrict__ in, float* __restrict__ out, long long n) {
  __shared__ float window[WINDOW];

  const int thread = threadIdx.x;
  const long long first = static_cast<long long>(blockIdx.x) * BLOCK;

  // The window is wider than the block, so some threads fill several slots.
  for (int slot = thread; slot < WINDOW; slot += BLOCK) {
    const long long source = first - RADIUS + slot;
    window[slot] = (0 <= source && source < n) ? in[source] : 0.0f;
  }

  // The fault: __syncthreads() belongs here.
  if (first + thread >= n) return;

  float sum = 0.0f;
  for (int tap = 0; tap <= 2 * RADIUS; ++tap) sum += window[thread + tap];
  out[first + thread] = sum;
}
