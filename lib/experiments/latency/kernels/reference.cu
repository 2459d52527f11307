// The right answers, each a single number.

#include "harness/elements.cuh"

extern "C" __global__ void expect(cudalab::Expected* expected, double value) { *expected = {value, 0}; }

// A double holds these sums exactly, so their order does not matter.
extern "C" __global__ void expect_sum_too(cudalab::Expected* expected, const int* in, long long n) {
  long long sum = 0;
  for (long long i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) sum += in[i];
  atomicAdd(&expected->value, static_cast<double>(sum));
}
