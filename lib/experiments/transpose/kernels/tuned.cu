// Transpose: larger tiles, taken in the order of the output.
//
// `padded` wastes no sector, but it visits memory in runs of only 128 bytes, and a
// thread has few loads in flight. A 64x64 tile doubles the runs, and each thread
// issues 16 loads before it waits for one.
//
// Blocks start in order of blockIdx.x, which here goes down the rows of `in`.
// Blocks that run together then write neighbouring pieces of the same rows of `out`.
//
// Launch: 32 x WARPS threads per tile, with the grid's x across the columns of `out`.
// Watch:  the counts stay the same. Only a GPU shows the gain.

constexpr int TILE = 64;
constexpr int WARPS = 8;
constexpr int TURNS = TILE / WARPS;
constexpr int RUNS = TILE / 32;

extern "C" __global__ void transpose(const float* __restrict__ in, float* __restrict__ out, int m, int n) {
  __shared__ float tile[TILE][TILE + 1];

  const long long top = blockIdx.x * TILE;
  const long long left = (blockIdx.z * gridDim.y + blockIdx.y) * TILE;
  const int rows = m - top;  // from here to the edges of the matrix
  const int columns = n - left;
  const int lane = threadIdx.x;
  const int warp = threadIdx.y;

  // A load that is past the edge gives a zero, so no branch comes between one load and the next.
  for (int turn = 0; turn < TURNS; ++turn) {
    for (int run = 0; run < RUNS; ++run) {
      const int row = turn * WARPS + warp;
      const int column = run * 32 + lane;
      tile[row][column] = (row < rows && column < columns) ? in[(top + row) * n + left + column] : 0.0f;
    }
  }

  __syncthreads();  // a column holds elements that all the warps stored

  for (int turn = 0; turn < TURNS; ++turn) {
    for (int run = 0; run < RUNS; ++run) {
      const int row = run * 32 + lane;
      const int column = turn * WARPS + warp;
      if (row < rows && column < columns) out[(left + column) * m + top + row] = tile[row][column];
    }
  }
}
