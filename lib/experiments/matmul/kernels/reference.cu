// The right answer, in double precision, for outputs first ... first + count - 1 of C.
//
// A thread answers ROWS outputs of one column, which saves most of the reads of B. Nothing else is done for speed.

#include "harness/elements.cuh"

using cudalab::Expected;
using cudalab::load_element;

constexpr auto STORED_AS = cudalab::ElementType::TYPE;

extern "C" __global__ void matmul_reference(const void* a, const void* b, Expected* expected, long long first,
                                            long long count, long long n, long long k) {
  const long long thread = 1LL * blockIdx.x * blockDim.x + threadIdx.x;
  const long long column = thread % n;
  const long long top_row = first / n + thread / n * ROWS;
  const long long last_row = (first + count - 1) / n;

  double sum[ROWS] = {};
  double squares[ROWS] = {};
  for (long long depth = 0; depth < k; ++depth) {
    const double from_b = load_element(STORED_AS, b, depth * n + column);
    for (int i = 0; i < ROWS; ++i) {
      const double term = load_element(STORED_AS, a, min(top_row + i, last_row) * k + depth) * from_b;
      sum[i] += term;
      squares[i] += term * term;
    }
  }

  for (int i = 0; i < ROWS; ++i) {
    const long long slot = (top_row + i) * n + column - first;
    if (0 <= slot && slot < count) expected[slot] = {sum[i], fabs(sum[i]) + sqrt(squares[i])};
  }
}
