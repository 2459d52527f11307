// Streams: the middle stage of the pipeline, with a knob for how long it takes.
//
//   out[i] = in[i], put `work` times through x = x * multiplier + 1
//
// Each step needs the one before, and the multiplier is unknown until the launch,
// so the compiler cannot shorten the loop. Unsigned arithmetic wraps, so the answer is exact.
//
// Launch: one element per thread.
// Watch:  raise --work until the kernel, and no longer the link, sets the pace.

extern "C" __global__ void work(const unsigned* __restrict__ in, unsigned* __restrict__ out, long long n, int steps,
                                unsigned multiplier) {
  const long long index = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= n) return;

  unsigned value = in[index];
  for (int step = 0; step < steps; ++step) value = value * multiplier + 1;
  out[index] = value;
}
