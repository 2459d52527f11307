// Latency hiding: add up an array, with LOADS loads in flight in each thread.
//
// A warp does not stall at a load, but at the first use of its result. Until then it
// can issue more loads, and after that its SM runs other warps. By Little's law,
//
//   bandwidth = bytes in flight / latency
//
// up to what the memory can deliver, and it matters little whether those bytes
// come from more warps or from more loads in each.
//
// Launch: only as many warps as should be resident. Each takes a piece of
//         32 * LOADS elements at a time.
// Watch:  rows with equal KiB in flight per SM have about equal bandwidth.

constexpr int PIECE = 32 * LOADS;

extern "C" __global__ void sum_in_flight(const int* __restrict__ in, int* total, long long n) {
  const int lane = threadIdx.x % 32;
  const int warp = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  const int warps = gridDim.x * blockDim.x / 32;

  unsigned sum = 0;
  long long first = warp * PIECE;

  // Unrolled, this loop would have more loads in flight than were asked for.
#pragma unroll 1
  for (; first + PIECE <= n; first += warps * PIECE) {
    int loaded[LOADS];
    for (int load = 0; load < LOADS; ++load) loaded[load] = in[first + load * 32 + lane];
    for (int load = 0; load < LOADS; ++load) sum += loaded[load];
  }

  // One warp may be left with part of a piece.
#pragma unroll 1
  for (long long i = first + lane; i < n; i += 32) sum += in[i];

  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(~0u, sum, distance);
  if (lane == 0) atomicAdd(total, sum);
}
