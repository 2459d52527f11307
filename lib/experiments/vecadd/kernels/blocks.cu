// Vector addition: one block for each element.
//
//   c[i] = a[i] + b[i]
//
// Blocks run in parallel, so the first CUDA program in many courses gives each
// element a block with a single thread. It works, and it wastes most of the chip:
// threads run in warps of 32, so 31 lanes of every warp do nothing, and an SM holds
// only so many blocks however small they are.
//
// Launch: n blocks of one thread.
// Watch:  `warps` equals n, and `blocks` limits the occupancy.

extern "C" __global__ void vecadd_blocks(const float* __restrict__ a, const float* __restrict__ b,
                                         float* __restrict__ c, long long n) {
  const long long i = blockIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}
