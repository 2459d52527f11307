// The right answer to vecadd, in double precision.

#include "harness/elements.cuh"

extern "C" __global__ void vecadd_reference(const float* a, const float* b, cudalab::Expected* expected,
                                            long long first, long long count) {
  const long long i = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) expected[i] = {double{a[first + i]} + double{b[first + i]}, 0};
}
