// Stencil: size the shared window at launch.
//
//   out[i] = in[i - RADIUS] + ... + in[i + RADIUS], with zeros beyond both ends
//
// An array whose size is in the source, as in `shared`, stops at 48 KiB on every
// GPU. An `extern` array takes its size from the launch instead, and may be as
// large as the device allows once the host has opted in:
//
//   cudaFuncSetAttribute(stencil, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
//   stencil<<<blocks, BLOCK, bytes>>>(in, out, n);
//
// Launch: BLOCK threads per block, one output per thread, WINDOW floats of shared memory.
// Watch:  --radius 8192. `shared` is skipped; this runs, with few blocks on each SM.

constexpr int WINDOW = BLOCK + 2 * RADIUS;

extern "C" __global__ void stencil(const float* __restrict__ in, float* __restrict__ out, long long n) {
  extern __shared__ float window[];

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
