// What a reduction combines, and how. ELEMENT is float, double or int; OP is sum, min or max.
#pragma once

using Element = ELEMENT;

enum class Operation { sum, min, max };
constexpr Operation OPERATION = Operation::OP;

__device__ inline Element combine(Element a, Element b) {
  if (OPERATION == Operation::min) return min(a, b);
  if (OPERATION == Operation::max) return max(a, b);
  return a + b;
}

template <class T>
constexpr T HIGHEST = __builtin_bit_cast(float, 0x7F800000);  // infinity
template <class T>
constexpr T LOWEST = -HIGHEST<T>;
template <>
constexpr int HIGHEST<int> = 0x7FFFFFFF;
template <>
constexpr int LOWEST<int> = -0x7FFFFFFF - 1;

// Combining with this changes nothing, so it stands in for elements past the end. Zero would do only for a sum.
constexpr Element IDENTITY = OPERATION == Operation::min   ? HIGHEST<Element>
                             : OPERATION == Operation::max ? LOWEST<Element>
                                                           : 0;
