// Transpose: one element per thread.
//
//   out[column][row] = in[row][column], where `in` has m rows and n columns
//
// A warp reads 32 neighbours from one row of `in`, which takes 4 sectors. It
// writes them down a column of `out`, where each lands in a sector of its own.
// Swapping the roles of x and y would only move the scatter to the loads.
//
// Launch: any 2-D block, x across the columns of `in`. A grid is at most 65,535
//         blocks high, so a taller one carries on in z.
// Watch:  32 sectors per store.

extern "C" __global__ void transpose(const float* __restrict__ in, float* __restrict__ out, int m, int n) {
  const long long row = (blockIdx.z * gridDim.y + blockIdx.y) * blockDim.y + threadIdx.y;
  const long long column = blockIdx.x * blockDim.x + threadIdx.x;

  if (row < m && column < n) out[column * m + row] = in[row * n + column];
}
