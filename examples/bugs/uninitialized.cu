// Bug: the kernel adds to sums that were never set to zero.
//
// Fresh device memory is often zero, so it works until the program allocates something else first.
// Fix: cudaMemset the sums, or add up in a local variable and store once.
#include "../check.cuh"

__global__ void sum_columns(const float* matrix, int rows, int columns, float* sums) {
  const int col = threadIdx.x;
  for (int row = 0; row < rows; ++row) {
    sums[col] += matrix[row * columns + col];  // the bug shows here
  }
}

int main() {
  const int rows = 16;
  const int columns = 64;
  float* sums = allocate<float>(columns);
  sum_columns<<<1, columns>>>(to_device(std::vector<float>(rows * columns, 1.0f)), rows, columns, sums);
  std::printf("first %g\n", to_host(sums, columns).front());
}
