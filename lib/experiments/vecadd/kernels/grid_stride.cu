// Vector addition: a grid of any size strides over the arrays.
//
//   c[i] = a[i] + b[i]
//
// In `grid`, n dictates the launch. Here each thread takes an element, steps ahead
// by the size of the whole grid and takes another, so any grid gives the right
// answer. Neighbouring threads still touch neighbouring elements at every step.
//
// Launch: any grid; by default, as many blocks as the device holds at once.
// Watch:  sweep --grid. The rate climbs until every SM is full.

extern "C" __global__ void vecadd_grid_stride(const float* __restrict__ a, const float* __restrict__ b,
                                              float* __restrict__ c, long long n) {
  const long long first = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  const long long stride = 1LL * gridDim.x * blockDim.x;

  for (long long i = first; i < n; i += stride) c[i] = a[i] + b[i];
}
