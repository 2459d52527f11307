// Reduce: one atomic per element.
//
//   out[0] = in[0] + in[1] + ... + in[n - 1], or their minimum or maximum
//
// Every thread folds its element straight into the result. That is correct, but
// the atomics all queue for one address in L2. And in floating point it is the
// worst order there is: once a float total reaches 2^24, adding 1 does nothing.
//
// The host gives out[0] its first value. Doing that here would race with other blocks.
//
// Launch: BLOCK threads per block, one element per thread.
// Watch:  --n 2^25 --init ones gives half the sum. With --type i32 the compiler
//         combines each warp's atomics into one, which it may not do for floats.

#include "reduce/operation.cuh"

// There is no atomic minimum or maximum of floats, but their bits can stand in. As integers, the bits of
// positive floats rise with the value, and those of negative ones rise as the value falls.
template <class Signed, class Unsigned>
__device__ void atomic_extreme(void* result, Signed bits) {
  auto* const as_signed = static_cast<Signed*>(result);
  auto* const as_unsigned = static_cast<Unsigned*>(result);
  if (bits >= 0) {
    OPERATION == Operation::min ? atomicMin(as_signed, bits) : atomicMax(as_signed, bits);
  } else {
    OPERATION == Operation::min ? atomicMax(as_unsigned, Unsigned(bits)) : atomicMin(as_unsigned, Unsigned(bits));
  }
}

__device__ void atomic_extreme(float* result, float value) {
  atomic_extreme<int, unsigned>(result, __float_as_int(value));
}

__device__ void atomic_extreme(double* result, double value) {
  atomic_extreme<long long, unsigned long long>(result, __double_as_longlong(value));
}

__device__ void atomic_extreme(int* result, int value) {
  OPERATION == Operation::min ? atomicMin(result, value) : atomicMax(result, value);
}

extern "C" __global__ void reduce(const Element* __restrict__ in, Element* __restrict__ out, long long n) {
  const long long index = static_cast<long long>(blockIdx.x) * BLOCK + threadIdx.x;
  if (index >= n) return;

  if (OPERATION == Operation::sum) {
    atomicAdd(out, in[index]);
  } else {
    atomic_extreme(out, in[index]);
  }
}
