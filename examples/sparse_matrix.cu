// A sparse matrix in compressed rows, times a vector, in two ways.
//
// With a thread for each row, a warp reads 32 far-apart places and waits for its longest row. With a warp for each
// row, it reads neighbours. Compare the two kernels' sectors in the report.
#include "check.cuh"

struct SparseMatrix {
  int rows;
  const int* row_starts;  // one more than there are rows
  const int* columns;
  const float* values;
};

__global__ void thread_per_row(SparseMatrix matrix, const float* x, float* y) {
  const int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= matrix.rows) return;
  float sum = 0.0f;
  for (int entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; ++entry) {
    sum += matrix.values[entry] * x[matrix.columns[entry]];
  }
  y[row] = sum;
}

__global__ void warp_per_row(SparseMatrix matrix, const float* x, float* y) {
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize;
  const int lane = threadIdx.x % warpSize;
  if (row >= matrix.rows) return;
  float sum = 0.0f;
  for (int entry = matrix.row_starts[row] + lane; entry < matrix.row_starts[row + 1]; entry += warpSize) {
    sum += matrix.values[entry] * x[matrix.columns[entry]];
  }
  for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(0xffffffff, sum, distance);
  if (lane == 0) y[row] = sum;
}

void print_summary(const char* name, const std::vector<float>& y) {
  double total = 0;
  for (const float value : y) total += value;
  std::printf("%s: first %g, last %g, total %.0f\n", name, y.front(), y.back(), total);
}

int main() {
  const int n = 1000;
  std::vector<int> row_starts{0};
  std::vector<int> columns;
  std::vector<float> values;
  std::vector<float> x(n);
  for (int row = 0; row < n; ++row) {
    for (int entry = 0; entry < 20 + row * 37 % 100; ++entry) {
      columns.push_back((row + entry) % n);
      values.push_back(1 + (row + 3 * entry) % 5);  // whole numbers, so the order of a sum does not matter
    }
    row_starts.push_back(columns.size());
    x[row] = row % 4;
  }

  const SparseMatrix matrix{n, to_device(row_starts), to_device(columns), to_device(values)};
  const float* device_x = to_device(x);
  float* y = allocate<float>(n);
  thread_per_row<<<(n + 127) / 128, 128>>>(matrix, device_x, y);
  print_summary("thread per row", to_host(y, n));
  CHECK(cudaMemset(y, 0, n * sizeof(float)));
  warp_per_row<<<(n + 3) / 4, 128>>>(matrix, device_x, y);
  print_summary("warp per row", to_host(y, n));
}
