// Matmul: let a warp read neighbouring addresses.
//
// In `naive` the threads of a warp work down a column of C. Here x and y change places, so they work along a row.
// They all want the same element of A, which is fetched once, and 32 neighbours in B, which are four full sectors.
//
//              A                 B                 C
//         . . . . . .       . . . . . .       . . . . . .
//         . . x . . .       . . . . . .       x x x x . .      x: what one warp touches at one depth
//         . . . . . .       x x x x . .       . . . . . .
//
// Launch: TILE x TILE threads per block, one block for each TILE x TILE piece of C.
// Watch:  sectors per request fall, although the arithmetic and the number of loads are the same.

extern "C" __global__ void matmul_coalesced(const float* __restrict__ a, const float* __restrict__ b,
                                            float* __restrict__ c, int m, int n, int k) {
  const long long row = blockIdx.y * TILE + threadIdx.y;
  const int column = blockIdx.x * TILE + threadIdx.x;

  if (row >= m || column >= n) return;

  float sum = 0.0f;
  for (long long depth = 0; depth < k; ++depth) sum += a[row * k + depth] * b[depth * n + column];
  c[row * n + column] = sum;
}
