// The right answer for some of the sums: the elements start, start + step, ... are dealt in turn to `sums` of them.

#include "harness/elements.cuh"

extern "C" __global__ void coalesce_reference(const int* in, cudalab::Expected* expected, long long first,
                                              long long slots, long long sums, long long start, long long step,
                                              long long count) {
  const long long slot = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= slots) return;

  long long sum = 0;
  for (long long dealt = first + slot; dealt < count; dealt += sums) sum += in[start + dealt * step];
  expected[slot] = {static_cast<double>(sum), 0};
}
