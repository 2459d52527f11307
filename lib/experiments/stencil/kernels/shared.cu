// Stencil: stage the neighbourhood in shared memory.
//
//   out[i] = in[i - RADIUS] + ... + in[i + RADIUS], with zeros beyond both ends
//
// In `naive`, each input is requested 2 * RADIUS + 1 times. Here a block fetches
// its inputs once, plus a halo on either side, and sums from that copy.
//
//   window:  | RADIUS |     BLOCK      | RADIUS |
//                     ^ first output of this block
//
// The price is a barrier, and each tap is still a load. On recent GPUs shared
// memory and L1 are the same hardware, so at a small radius this step can lose.
//
// Launch: BLOCK threads per block, one output per thread.
// Watch:  raise --radius. Global loads climb steeply in `naive` and gently here.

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

  // Each sum reads slots that other threads filled. Threads past the end of the
  // array fill slots too, which is why they leave only after this point.
  __syncthreads();
  if (first + thread >= n) return;

  float sum = 0.0f;
  for (int tap = 0; tap <= 2 * RADIUS; ++tap) sum += window[thread + tap];
  out[first + thread] = sum;
}
