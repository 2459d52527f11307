// The right answer for outputs first ... first + count - 1.

#include "harness/elements.cuh"

extern "C" __global__ void transpose_reference(const float* in, cudalab::Expected* expected, long long first,
                                               long long count, long long m, long long n) {
  const long long slot = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= count) return;

  const long long output = first + slot;
  expected[slot] = {in[output % m * n + output / m], 0};
}
