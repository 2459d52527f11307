// Scan: replace each value by the sum of it and all before it.
//
// The same step repeats at three sizes. A warp scans with shuffles, a block scans its warps' totals, and a second
// launch scans the blocks' totals. A third adds to each block the total of those before it.
#include "check.cuh"

constexpr int BLOCK = 256;

__device__ int warp_scan(int value) {
  const int lane = threadIdx.x % warpSize;
  for (int distance = 1; distance < warpSize; distance *= 2) {
    const int earlier = __shfl_up_sync(0xffffffff, value, distance);
    if (lane >= distance) value += earlier;
  }
  return value;
}

__global__ void scan_blocks(int* values, int n, int* block_totals) {
  __shared__ int warp_totals[BLOCK / 32];
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  const int warp = threadIdx.x / warpSize;

  int sum = warp_scan(i < n ? values[i] : 0);
  if (threadIdx.x % warpSize == warpSize - 1) warp_totals[warp] = sum;
  __syncthreads();  // every warp's total is in place

  for (int earlier = 0; earlier < warp; ++earlier) sum += warp_totals[earlier];
  if (i < n) values[i] = sum;
  if (block_totals != nullptr && threadIdx.x == BLOCK - 1) block_totals[blockIdx.x] = sum;
}

__global__ void add_earlier_blocks(int* values, int n, const int* scanned_totals) {
  const int i = blockIdx.x * BLOCK + threadIdx.x;
  if (blockIdx.x > 0 && i < n) values[i] += scanned_totals[blockIdx.x - 1];
}

int main() {
  const int n = 50'000;  // at most BLOCK * BLOCK, so that one block can scan the totals
  const int blocks = (n + BLOCK - 1) / BLOCK;
  std::vector<int> input(n);
  for (int i = 0; i < n; ++i) input[i] = i % 7;

  int* values = to_device(input);
  int* totals = allocate<int>(blocks);
  scan_blocks<<<blocks, BLOCK>>>(values, n, totals);
  scan_blocks<<<1, BLOCK>>>(totals, blocks, nullptr);
  add_earlier_blocks<<<blocks, BLOCK>>>(values, n, totals);

  const std::vector<int> sums = to_host(values, n);
  int expected = 0;
  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    expected += input[i];
    if (sums[i] != expected) ++wrong;
  }
  std::printf("last sum %d, %d wrong\n", sums.back(), wrong);
  return wrong != 0;
}
