// Writes the transpose of B, in rows of `pitch` floats.
//
// wgmma reads tf32 only along k, which in a row-major B runs down the columns. A square goes through shared memory,
// so that both sides are read and written along rows.
//
// Launch: SIDE x PASS_ROWS threads for each square.

extern "C" __global__ void matmul_flip(const float* __restrict__ from, float* __restrict__ to, int rows, int columns,
                                       int pitch) {
  __shared__ float square[SIDE][SIDE + 1];  // the extra column spreads each column over the banks

  const int squares_down = (rows + SIDE - 1) / SIDE;
  const int top = blockIdx.x % squares_down * SIDE;
  const int left = blockIdx.x / squares_down * SIDE;
  const int x = threadIdx.x;

#pragma unroll
  for (int pass = 0; pass < SIDE; pass += PASS_ROWS) {
    const int y = pass + threadIdx.y;
    square[y][x] = top + y < rows && left + x < columns ? from[1LL * (top + y) * columns + left + x] : 0.0f;
  }
  __syncthreads();  // each thread writes out what others read in

#pragma unroll
  for (int pass = 0; pass < SIDE; pass += PASS_ROWS) {
    const int y = pass + threadIdx.y;
    if (left + y < columns && top + x < pitch) to[1LL * (left + y) * pitch + top + x] = square[x][y];
  }
}
