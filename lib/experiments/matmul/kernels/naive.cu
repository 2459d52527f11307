// Matmul: one thread for each output.
//
//   C (m x n) = A (m x k) B (k x n), all row-major
//   c[row][column] = a[row][0] * b[0][column] + ... + a[row][k - 1] * b[k - 1][column]
//
// This is the formula, written down. It has one flaw that is easy to miss: threadIdx.x picks the row. The 32 threads
// of a warp have consecutive values of threadIdx.x, so they read A at addresses that are a whole row apart, and each
// of them costs a 32-byte sector of its own.
//
// Launch: TILE x TILE threads per block, one block for each TILE x TILE piece of C.
// Watch:  sectors per request on the simulator; on a GPU, the distance to `coalesced`.

extern "C" __global__ void matmul_naive(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c,
                                        int m, int n, int k) {
  // A matrix can have more elements than an int can count, so what gets multiplied by a width is 64 bits wide.
  const long long row = blockIdx.y * TILE + threadIdx.x;
  const int column = blockIdx.x * TILE + threadIdx.y;

  // The grid is rounded up, so blocks on the bottom and right edges hang over.
  if (row >= m || column >= n) return;

  float sum = 0.0f;
  for (long long depth = 0; depth < k; ++depth) sum += a[row * k + depth] * b[depth * n + column];
  c[row * n + column] = sum;
}
