// Bug: the grid is rounded up to whole blocks, and the spare threads are not told to stop.
//
// A GPU rarely notices, because allocations are padded, and the answer even comes out right.
// Fix: return at once where i >= n.
#include "../check.cuh"

__global__ void squares(int* out, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = i * i % n;  // the bug shows here
}

int main() {
  const int n = 1000;
  int* out = allocate<int>(n);
  squares<<<(n + 255) / 256, 256>>>(out, n);
  std::printf("last %d\n", to_host(out, n).back());
}
