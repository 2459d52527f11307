// Bug: the barrier is inside the `if`, so only the threads that still have work reach it.
//
// The others run ahead to the barrier after the loop. What a GPU does then is undefined, and it may hang: run this
// with --device sim.
// Fix: move the loop's __syncthreads() out of the `if`.
#include "../check.cuh"

constexpr int BLOCK = 128;

__global__ void subtract_mean(float* values) {
  __shared__ float sums[BLOCK];
  sums[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  for (int half = BLOCK / 2; half > 0; half /= 2) {
    if (threadIdx.x < half) {
      sums[threadIdx.x] += sums[threadIdx.x + half];
      __syncthreads();  // the bug shows here
    }
  }
  __syncthreads();
  values[threadIdx.x] -= sums[0] / BLOCK;
}

int main() {
  float* values = to_device(std::vector<float>(BLOCK, 3.0f));
  subtract_mean<<<1, BLOCK>>>(values);
  std::printf("first %g\n", to_host(values, BLOCK).front());
}
