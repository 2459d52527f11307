// Coalescing: add up one field from an array of structs.
//
// Nothing in this kernel looks like a stride, but neighbouring lanes read masses
// that lie 16 bytes apart. The coordinates between them travel too.
//
//   memory:  | x y z MASS x y z MASS | x y z MASS x y z MASS | ...
//
// Launch: any grid.
// Watch:  the same sectors per request as --stride 4.

struct Particle {
  int x;
  int y;
  int z;
  int mass;
};

extern "C" __global__ void sum_masses(const Particle* __restrict__ particles, int* __restrict__ sums, long long count) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int threads = gridDim.x * blockDim.x;

  int sum = 0;
  for (long long i = thread; i < count; i += threads) sum += particles[i].mass;
  sums[thread] = sum;
}
