// Bug: a thread reads a slot of shared memory that another warp may not have written yet.
//
// It often works, since the warps of a small block run nearly in step.
// Fix: __syncthreads() between the write and the read.
#include "../check.cuh"

constexpr int BLOCK = 256;

__global__ void reverse(int* values) {
  __shared__ int staged[BLOCK];
  staged[threadIdx.x] = values[threadIdx.x];
  values[threadIdx.x] = staged[BLOCK - 1 - threadIdx.x];  // the bug shows here
}

int main() {
  std::vector<int> input(BLOCK);
  for (int i = 0; i < BLOCK; ++i) input[i] = i;
  int* values = to_device(input);
  reverse<<<1, BLOCK>>>(values);
  std::printf("first %d\n", to_host(values, BLOCK).front());
}
