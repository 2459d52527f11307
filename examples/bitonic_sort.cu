// Bitonic sort: a fixed network of compare-and-swap steps, so every thread does the same work whatever the keys.
//
// Each step needs the whole of the one before it. The end of a launch is the barrier between them, which makes 78
// launches for 4,096 keys. The report's table shows them as one row.
#include "check.cuh"

template <class Key>
__global__ void compare_and_swap(Key* keys, int run, int distance) {
  const int pair = blockIdx.x * blockDim.x + threadIdx.x;
  const int low = pair / distance * 2 * distance + pair % distance;
  const int high = low + distance;
  const bool rising = (low & run) == 0;  // runs rise and fall in turn, so that two of them make a bitonic one

  const Key a = keys[low];
  const Key b = keys[high];
  if ((a > b) == rising) {
    keys[low] = b;
    keys[high] = a;
  }
}

int main() {
  const int n = 4096;  // a power of two
  std::vector<unsigned> input(n);
  unsigned state = 1;
  for (unsigned& key : input) {
    state = state * 1664525 + 1013904223;
    key = state >> 12;
  }

  unsigned* keys = to_device(input);
  for (int run = 2; run <= n; run *= 2) {
    for (int distance = run / 2; distance > 0; distance /= 2) {
      compare_and_swap<<<n / 2 / 256, 256>>>(keys, run, distance);
    }
  }

  const std::vector<unsigned> sorted = to_host(keys, n);
  int out_of_order = 0;
  for (int i = 1; i < n; ++i) out_of_order += sorted[i - 1] > sorted[i];
  std::printf("least %u, median %u, greatest %u, %d out of order\n", sorted[0], sorted[n / 2], sorted[n - 1],
              out_of_order);
  return out_of_order != 0;
}
