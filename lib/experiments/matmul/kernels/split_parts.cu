// The first half of `split`: write each float as the sum of three bf16 values.
//
// A float has 24 significant bits and a bf16 has 8, with the same range of exponents. Rounding to bf16 gives the high
// part; rounding what is left over gives the middle part; what is then left fits the low part exactly.
//
// The parts are laid out along K, a step of each in turn, so that the product loads them as it would any bf16 matrix
// three times as deep. K is padded with zeros to a whole step.
//
//   a row of A, or a column of B:   | low 0..63 | middle 0..63 | high 0..63 | low 64..127 | ...
//
// Launch: one thread for every four floats of the padded matrix.

#include <cuda_bf16.h>

#include "matmul/chunks.cuh"
#include "matmul/early_start.cuh"

constexpr int PARTS = 3;
constexpr int WIDTH = PER_CHUNK<float>;
constexpr float LARGEST_BF16 = 0x1.FEp127f;

struct Parts {
  __nv_bfloat16 low, middle, high;
};

__device__ Parts parts_of(float value) {
  // A high part meets all three parts of the other factor, and if it were infinite a zero among them would make a
  // NaN. The low part meets only the other's high part, so an infinity goes there. Its own high part keeps the sign,
  // for when two infinities meet.
  if (isinf(value)) return {.low = value, .middle = 0.0f, .high = copysignf(0x1p-126f, value)};

  // The very largest floats would round up to infinity. A NaN comes through in the other two parts.
  const __nv_bfloat16 high = fminf(fmaxf(value, -LARGEST_BF16), LARGEST_BF16);
  const float rest = value - float(high);
  const __nv_bfloat16 middle = rest;
  return {.low = rest - float(middle), .middle = middle, .high = high};
}

// Writes the low parts at `to`, and the others `gap` and twice `gap` elements further on.
__device__ void store_parts(Chunk<float> values, __nv_bfloat16* to, long long gap) {
  struct alignas(2 * WIDTH) Run {
    __nv_bfloat16 at[WIDTH];
  } low, middle, high;

  for (int i = 0; i < WIDTH; ++i) {
    const Parts parts = parts_of(values.at[i]);
    low.at[i] = parts.low;
    middle.at[i] = parts.middle;
    high.at[i] = parts.high;
  }
  *reinterpret_cast<Run*>(to) = low;
  *reinterpret_cast<Run*>(to + gap) = middle;
  *reinterpret_cast<Run*>(to + 2 * gap) = high;
}

__device__ long long first_element() { return (blockIdx.x * (long long)blockDim.x + threadIdx.x) * WIDTH; }

// Where the low part of that depth goes.
__device__ long long spread(long long depth) { return depth / TILE_K * PARTS * TILE_K + depth % TILE_K; }

extern "C" __global__ void split_a(const float* __restrict__ a, __nv_bfloat16* __restrict__ parts, int m, int k,
                                   int padded_k) {
  const long long row = first_element() / padded_k;
  const int depth = first_element() - row * padded_k;
  if (row >= m) return;
  store_parts(load_chunk(a, m, k, row, depth), parts + row * PARTS * padded_k + spread(depth), TILE_K);
}

extern "C" __global__ void split_b(const float* __restrict__ b, __nv_bfloat16* __restrict__ parts, int k, int n,
                                   int padded_k, int pitch) {
  let_next_kernel_start();
  const long long depth = first_element() / pitch;
  const int column = first_element() - depth * pitch;
  if (depth >= padded_k) return;
  store_parts(load_chunk(b, k, n, depth, column), parts + spread(depth) * pitch + column, (long long)TILE_K * pitch);
}
