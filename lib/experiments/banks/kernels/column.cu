// Banks: every warp reads down the columns of a 32x32 tile.
//
// This is where real kernels meet a stride of 32: with a lane on each row, a whole
// column lies in one bank. One unused word at the end of each row starts the next
// row one bank further on, and the same column is spread over all 32.
//
//   banks, PADDING 0:   0  1  2 ... 31        PADDING 1:   0  1  2 ... 31 (0)
//                       0  1  2 ... 31                     1  2  3 ...  0 (1)
//                       0  1  2 ... 31                     2  3  4 ...  1 (2)
//
// Launch: any block of whole warps. Each thread makes 32 * repeats loads.
// Watch:  `column` against `padded`, which differ only in PADDING.

extern "C" __global__ void read_columns(const int* __restrict__ in, int* __restrict__ sums, int n, int repeats) {
  // Without `volatile` the compiler would load each word once, and four at a time.
  volatile __shared__ int tile[32][32 + PADDING];

  for (int word = threadIdx.x; word < 32 * 32; word += blockDim.x) tile[word / 32][word % 32] = in[word];
  __syncthreads();  // every warp reads rows that other warps stored

  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int lane = threadIdx.x % 32;
  if (thread >= n) return;

  int sum = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
#pragma unroll
    for (int column = 0; column < 32; ++column) sum += tile[lane][column];
  }
  sums[thread] = sum;
}
