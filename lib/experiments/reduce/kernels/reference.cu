// Reduce: the right answer, in double precision, from a single block of THREADS threads.

#include "harness/elements.cuh"

enum class Operation { sum, min, max };

__device__ double fold(double total, double value) {
  if (Operation::OP == Operation::min) return fmin(total, value);
  if (Operation::OP == Operation::max) return fmax(total, value);
  return total + value;
}

extern "C" __global__ void __launch_bounds__(THREADS)
    reference(const ELEMENT* __restrict__ in, cudalab::Expected* expected, long long n) {
  __shared__ double totals[THREADS];
  __shared__ double squares_of[THREADS];

  double total = Operation::OP == Operation::sum ? 0 : in[0];
  double squares = 0;
#pragma unroll 16
  for (long long index = threadIdx.x; index < n; index += THREADS) {
    const double value = in[index];
    total = fold(total, value);
    squares += value * value;
  }
  totals[threadIdx.x] = total;
  squares_of[threadIdx.x] = squares;

  // Thread 0 reads what the others wrote.
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int thread = 1; thread < THREADS; ++thread) {
    total = fold(total, totals[thread]);
    squares += squares_of[thread];
  }
  *expected = {total, fabs(total) + sqrt(squares)};
}
