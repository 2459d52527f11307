// Bug: a float4 must lie at a multiple of 16 bytes, and with 10 floats to a row every other row does not.
//
// Fix: pad the rows to a multiple of four floats, as cudaMallocPitch would.
#include "../check.cuh"

__global__ void sum_first_four(const float* matrix, int columns, float* sums) {
  const int row = threadIdx.x;
  const float4 four = *reinterpret_cast<const float4*>(matrix + row * columns);  // the bug shows here
  sums[row] = four.x + four.y + four.z + four.w;
}

int main() {
  const int rows = 32;
  const int columns = 10;
  float* sums = allocate<float>(rows);
  sum_first_four<<<1, rows>>>(to_device(std::vector<float>(rows * columns, 1.0f)), columns, sums);
  std::printf("last %g\n", to_host(sums, rows).back());
}
