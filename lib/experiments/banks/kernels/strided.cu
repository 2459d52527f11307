// Banks: every warp reads words of shared memory that lie STRIDE apart.
//
// Word w lives in bank w % 32, and a bank delivers one word per cycle. Lanes that
// want different words from one bank take turns; each turn is a wavefront. Lanes
// that want the same word share it for free, so a STRIDE of 0 is a broadcast.
//
//   lane               0  1  2  3 ... 16 17 ...
//   bank, stride 1     0  1  2  3 ... 16 17 ...   1 wavefront
//   bank, stride 2     0  2  4  6 ...  0  2 ...   2
//   bank, stride 32    0  0  0  0 ...  0  0 ...  32
//   bank, stride 33    0  1  2  3 ... 16 17 ...   1
//
// Launch: any block of whole warps. Each thread makes 32 * repeats loads.
// Watch:  the cost follows the largest power of two that divides --stride.

constexpr int WORDS = 31 * STRIDE + 32;

extern "C" __global__ void read_strided(const int* __restrict__ in, int* __restrict__ sums, int n, int repeats) {
  // Without `volatile` the compiler would load each word once, and four at a time.
  volatile __shared__ int table[WORDS];

  for (int word = threadIdx.x; word < WORDS; word += blockDim.x) table[word] = in[word];
  __syncthreads();  // every warp reads words that other warps stored

  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % 32;
  if (thread >= n) return;

  int sum = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll
    for (int step = 0; step < 32; ++step) sum += table[lane * STRIDE + step];
  }
  sums[thread] = sum;
}
