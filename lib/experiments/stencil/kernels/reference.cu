// Stencil: the right answer, in double precision, for outputs first ... first + count - 1.

#include "harness/elements.cuh"

extern "C" __global__ void reference(const float* in, cudalab::Expected* expected, long long first, long long count,
                                     long long n, long long radius) {
  const long long index = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index >= count) return;

  const long long centre = first + index;
  double sum = 0;
  double squares = 0;
  for (long long source = max(centre - radius, 0LL); source <= min(centre + radius, n - 1); ++source) {
    const double value = in[source];
    sum += value;
    squares += value * value;
  }
  expected[index] = {sum, fabs(sum) + sqrt(squares)};
}
