// Convolution: blur an image with a 5x5 mask.
//
// All threads of a warp read the same weight at the same time, which is what constant memory is for. The image is
// staged in shared memory: a block's tile, and a halo of RADIUS pixels around it.
#include "check.cuh"

constexpr int RADIUS = 2;
constexpr int SIDE = 2 * RADIUS + 1;
constexpr int TILE = 16;
constexpr int WINDOW = TILE + 2 * RADIUS;

__constant__ float mask[SIDE][SIDE];

__global__ void blur(const float* in, float* out, int width, int height) {
  __shared__ float window[WINDOW][WINDOW];
  const int left = blockIdx.x * TILE;
  const int top = blockIdx.y * TILE;

  for (int y = threadIdx.y; y < WINDOW; y += TILE) {
    for (int x = threadIdx.x; x < WINDOW; x += TILE) {
      const int row = top + y - RADIUS;
      const int col = left + x - RADIUS;
      window[y][x] = (0 <= row && row < height && 0 <= col && col < width) ? in[row * width + col] : 0.0f;
    }
  }
  __syncthreads();  // each sum reads pixels that other threads staged

  float sum = 0.0f;
  for (int y = 0; y < SIDE; ++y) {
    for (int x = 0; x < SIDE; ++x) sum += mask[y][x] * window[threadIdx.y + y][threadIdx.x + x];
  }
  const int row = top + threadIdx.y;
  const int col = left + threadIdx.x;
  if (row < height && col < width) out[row * width + col] = sum;
}

int main() {
  const int width = 150;
  const int height = 100;
  std::vector<float> image(width * height);
  for (int i = 0; i < width * height; ++i) image[i] = (i / width / 4 + i % width / 4) % 2 * 255;  // a chessboard

  const float binomial[SIDE] = {1, 4, 6, 4, 1};
  float weights[SIDE][SIDE];
  for (int i = 0; i < SIDE * SIDE; ++i) weights[i / SIDE][i % SIDE] = binomial[i / SIDE] * binomial[i % SIDE] / 256;
  CHECK(cudaMemcpyToSymbol(mask, weights, sizeof(weights)));

  float* out = allocate<float>(image.size());
  const dim3 grid((width + TILE - 1) / TILE, (height + TILE - 1) / TILE);
  blur<<<grid, dim3(TILE, TILE)>>>(to_device(image), out, width, height);

  const std::vector<float> blurred = to_host(out, image.size());
  for (int row = height - 6; row < height; ++row) {
    for (int col = width - 8; col < width; ++col) std::printf("%8.2f", blurred[row * width + col]);
    std::printf("\n");
  }
}
