// Transpose: pad the tile.
//
// In `tiled`, the elements of a column are 32 words apart, so they all lie in one
// bank and a warp reads them one at a time. With one more word in each row, they
// are 33 words apart and lie in 32 different banks.
//
// Launch: 32 x WARPS threads per tile.
// Watch:  the bank conflicts vanish.

constexpr int TILE = 32;
constexpr int WARPS = 8;

extern "C" __global__ void transpose(const float* __restrict__ in, float* __restrict__ out, int m, int n) {
  __shared__ float tile[TILE][TILE + 1];

  const long long top = (blockIdx.z * gridDim.y + blockIdx.y) * TILE;
  const long long left = blockIdx.x * TILE;
  const int rows = m - top;  // from here to the edges of the matrix
  const int columns = n - left;
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;

  for (int turn = 0; turn < TILE / WARPS; ++turn) {
    const int row = turn * WARPS + warp;
    if (row < rows && lane < columns) tile[row][lane] = in[(top + row) * n + left + lane];
  }

  __syncthreads();  // a column holds elements that all the warps stored

  for (int turn = 0; turn < TILE / WARPS; ++turn) {
    const int column = turn * WARPS + warp;
    if (lane < rows && column < columns) out[(left + column) * m + top + lane] = tile[lane][column];
  }
}
