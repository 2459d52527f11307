// Coalescing: add up every stride-th element of an array.
//
// Memory is not read by the element. The 32 addresses of a warp's load become
// one request for the 32-byte sectors that they touch, and each sector travels
// whole, however little of it is wanted.
//
//   stride 1            |########|########|########|########|            4 sectors
//   stride 1, offset 1  |.#######|########|########|########|#.......|   5
//   stride 2            |#.#.#.#.|#.#.#.#.|#.#.#.#.|#.#.#.#.|  ...       8
//   stride 8            |#.......|#.......|#.......|#.......|  ...      32
//
// Launch: any grid. A thread adds up many elements, so that stores hardly count.
// Watch:  raise --stride. Sectors per request climb and the useful GB/s fall.

extern "C" __global__ void sum_strided(const int* __restrict__ in, int* __restrict__ sums, long long count, int stride,
                                       int offset) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int threads = gridDim.x * blockDim.x;

  int sum = 0;
  for (long long i = thread; i < count; i += threads) sum += in[offset + i * stride];
  sums[thread] = sum;
}
