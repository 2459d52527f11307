// The kinds of arithmetic that `chains.cu` times. A step is one instruction, and adds one to the value.
//
// `one` comes from a kernel argument. The compiler does not know that it is 1, and
// must issue every multiplication; the host does, and knows the exact answer.
#pragma once

#include <cuda_fp16.h>

template <class Number>
struct Scalar {
  Number value;
  __device__ static Scalar from(int whole) { return {static_cast<Number>(whole)}; }
  __device__ void step(const Scalar& one) { value = value * one.value + one.value; }
  __device__ int whole() const { return static_cast<int>(value); }
};

using Fp32 = Scalar<float>;
using Fp64 = Scalar<double>;
using Int32 = Scalar<int>;

// Two 16-bit floats in one register. They count exactly up to 2,048.
struct Fp16 {
  __half2 pair;
  __device__ static Fp16 from(int whole) { return {__floats2half2_rn(whole, whole)}; }
  __device__ void step(const Fp16& one) { pair = __hfma2(pair, one.pair, one.pair); }
  __device__ int whole() const { return (__half2int_rn(pair.x) + __half2int_rn(pair.y)) / 2; }
};

// The dot product of two registers of four bytes each, added to a 32-bit sum.
struct Int8 {
  int value;
  __device__ static Int8 from(int whole) { return {whole}; }
  __device__ void step(const Int8& one) { value = __dp4a(one.value, one.value, value); }
  __device__ int whole() const { return value; }
};

// A step of three instructions: two for the fp32 units and a rotation for the integer units. An SM that could
// issue to both in one cycle would get the rotation for free. Every 32 steps, the bits are back where they began.
struct Mixed {
  Fp32 first;
  Fp32 second;
  unsigned bits;
  __device__ static Mixed from(int whole) { return {Fp32::from(whole), Fp32::from(-whole), 1u * whole}; }
  __device__ void step(const Mixed& one) {
    first.step(one.first);
    second.step(one.first);
    bits = __funnelshift_l(bits, bits, one.bits);
  }
  __device__ int whole() const { return (first.whole() + second.whole()) / 2 + bits; }
};
