// As many elements as one 16-byte load brings.
#pragma once

#include "reduce/operation.cuh"

constexpr int PACK = 16 / sizeof(Element);

struct alignas(16) Pack {
  Element elements[PACK];
};

__device__ inline Element combine_all(Pack pack) {
  Element total = pack.elements[0];
  for (int index = 1; index < PACK; ++index) total = combine(total, pack.elements[index]);
  return total;
}
