// Stencil: every tap reads global memory.
//
//   out[i] = in[i - RADIUS] + ... + in[i + RADIUS], with zeros beyond both ends
//
// This is the definition, typed in. Neighbouring threads ask for almost the same
// values, so each input is requested 2 * RADIUS + 1 times. The L1 cache answers
// most of those requests, but each one still costs an instruction.
//
// Launch: BLOCK threads per block, one output per thread.
// Watch:  raise --radius. The bytes that must move stay the same, yet GB/s falls.

extern "C" __global__ void stencil(const float* __restrict__ in, float* __restrict__ out, long long n) {
  const int thread = threadIdx.x;
  const long long first = static_cast<long long>(blockIdx.x) * BLOCK;
  if (first + thread >= n) return;

  float sum = 0.0f;
  for (int tap = 0; tap <= 2 * RADIUS; ++tap) {
    const long long source = first + thread - RADIUS + tap;
    sum += (0 <= source && source < n) ? in[source] : 0.0f;
  }
  out[first + thread] = sum;
}
