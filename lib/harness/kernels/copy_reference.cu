// The right answer to a copy.

#include "harness/elements.cuh"

extern "C" __global__ void copy_reference(const void* input, cudalab::ElementType type, cudalab::Expected* expected,
                                          long long first, long long count) {
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) expected[i] = {cudalab::load_element(type, input, first + i), 0};
}
