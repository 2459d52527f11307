// Histogram: a copy of the bins for each lane, so that no two lanes meet in a bank.
//
// In `wide`, the data decides which banks a warp uses. 32 random bins put three or four lanes in the busiest bank, and
// the others wait for it. Here the copies of one bin lie side by side, so lane 5 only ever uses bank 5.
//
//   counts:  | bin 0: lane 0, lane 1 ... lane 31 | bin 1: lane 0, lane 1 ... lane 31 | ...
//
// With more than 256 bins there is room for fewer copies, and some lanes share one. Since the copies leave room for
// fewer blocks on an SM, each thread also starts LOADS loads before it counts any.
//
// Launch: as `wide`, with 4 * BINS * COPIES bytes of shared memory. COPIES is a power of two, up to 32.
// Watch:  --init random and skewed now take as long as ones.

constexpr int LOADS = 8;
constexpr int PACK = 16 / sizeof(ELEMENT);

struct alignas(16) Pack {
  ELEMENT elements[PACK];
};

extern "C" __global__ void __launch_bounds__(BLOCK)
    histogram(const ELEMENT* __restrict__ in, unsigned* __restrict__ out, long long n) {
  extern __shared__ unsigned counts[][COPIES];

  const int thread = threadIdx.x;
  const int copy = thread % COPIES;
  for (int slot = thread; slot < BINS * COPIES; slot += BLOCK) counts[slot / COPIES][slot % COPIES] = 0;
  __syncthreads();  // every bin is zero before anyone counts in it

  const auto count = [&](Pack pack) {
    for (const ELEMENT element : pack.elements) atomicAdd(&counts[element][copy], 1U);
  };
  const long long first = static_cast<long long>(blockIdx.x) * BLOCK + thread;
  const long long stride = static_cast<long long>(gridDim.x) * BLOCK;
  const Pack* packs = reinterpret_cast<const Pack*>(in);
  long long next = first;
  for (; next + (LOADS - 1) * stride < n / PACK; next += LOADS * stride) {
    Pack loaded[LOADS];
    for (int load = 0; load < LOADS; ++load) loaded[load] = packs[next + load * stride];
#pragma unroll
    for (int load = 0; load < LOADS; ++load) count(loaded[load]);
  }
  for (; next < n / PACK; next += stride) count(packs[next]);
  for (long long index = n / PACK * PACK + first; index < n; index += stride) atomicAdd(&counts[in[index]][copy], 1U);
  __syncthreads();  // the counts are complete before anyone reads them

  // Each lane starts at its own copy, so that these reads have no conflicts either.
  for (int bin = thread; bin < BINS; bin += BLOCK) {
    unsigned total = 0;
    for (int turn = 0; turn < COPIES; ++turn) total += counts[bin][(copy + turn) % COPIES];
    if (total > 0) atomicAdd(&out[bin], total);
  }
}
