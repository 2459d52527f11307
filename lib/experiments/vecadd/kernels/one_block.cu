// Vector addition: one block for everything.
//
//   c[i] = a[i] + b[i]
//
// In `blocks`, each warp has one working lane. Here the threads of one block share
// the work, so all 32 lanes are busy and their neighbouring addresses travel
// together. But a block runs on one SM, and every other SM stays idle.
//
// Launch: one block.
// Watch:  `waves` is near zero, and the rate is what a single SM can pull.

extern "C" __global__ void vecadd_one_block(const float* __restrict__ a, const float* __restrict__ b,
                                            float* __restrict__ c, long long n) {
  for (long long i = threadIdx.x; i < n; i += blockDim.x) c[i] = a[i] + b[i];
}
