// Vector addition: one thread for each element.
//
//   c[i] = a[i] + b[i]
//
// `blocks` had many blocks and `one-block` had full warps. This has both: a grid of
// full blocks, in which each thread works out which element is its own.
//
//   | block 0 | block 1 | block 2 | block 3 |
//   |<------------- n ------------->| idle  |
//
// Launch: ceil(n / block) blocks.
// Watch:  the rate comes close to the memory's peak.

extern "C" __global__ void vecadd_grid(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
                                       long long n) {
  // The built-in indices are 32 bits wide, so widen before multiplying.
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;

  // The grid is rounded up to whole blocks, so the last one may overhang the arrays.
  if (i < n) c[i] = a[i] + b[i];
}
