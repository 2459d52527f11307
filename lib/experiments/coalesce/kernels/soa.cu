// Coalescing: add up one field from a struct of arrays.
//
// In `aos`, three quarters of each sector go to waste. Here each field has an
// array to itself, so a kernel pays only for the fields that it reads.
//
//   memory:  | x x x ... | y y y ... | z z z ... | MASS MASS MASS ... |
//
// Launch: any grid.
// Watch:  sectors per request fall back to 4.

struct Particles {
  const int* x;
  const int* y;
  const int* z;
  const int* mass;
};

extern "C" __global__ void sum_masses(Particles particles, int* __restrict__ sums, long long count) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int threads = gridDim.x * blockDim.x;

  int sum = 0;
  for (long long i = thread; i < count; i += threads) sum += particles.mass[i];
  sums[thread] = sum;
}
