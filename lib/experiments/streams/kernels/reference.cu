// Streams: the right answer. Any number of steps of `work` amount to one multiplication and one addition.

#include "harness/elements.cuh"

extern "C" __global__ void reference(const unsigned* in, cudalab::Expected* expected, long long first, long long count,
                                     unsigned factor, unsigned offset) {
  const long long index = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < count) expected[index] = {static_cast<double>(static_cast<int>(in[first + index] * factor + offset)), 0};
}
