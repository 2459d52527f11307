// Heat spreading along a rod, in managed memory: the host and the kernel use one pointer, and nothing is copied.
//
// The price is that the host must wait for the kernel before it looks. With cudaMemcpy, the copy did the waiting.
#include "check.cuh"

__managed__ float diffusion = 0.25f;

__global__ void spread(const float* heat, float* next, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const float left = heat[max(i - 1, 0)];
  const float right = heat[min(i + 1, n - 1)];
  next[i] = heat[i] + diffusion * (left - 2 * heat[i] + right);
}

int main() {
  const int n = 1000;
  const int steps = 8;
  float* rods[2];
  for (float*& rod : rods) CHECK(cudaMallocManaged(&rod, n * sizeof(float)));
  for (int i = 0; i < n; ++i) rods[0][i] = i == n / 2 ? 65536.0f : 0.0f;

  for (int step = 0; step < steps; ++step) spread<<<(n + 255) / 256, 256>>>(rods[step % 2], rods[1 - step % 2], n);
  CHECK(cudaDeviceSynchronize());

  std::printf("after %d steps at %g:", steps, diffusion);  // a row of Pascal's triangle
  for (int i = n / 2 - steps; i <= n / 2; ++i) std::printf(" %g", rods[steps % 2][i]);
  std::printf("\n");
  for (float* rod : rods) CHECK(cudaFree(rod));
}
