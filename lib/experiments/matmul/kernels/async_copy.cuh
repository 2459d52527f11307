// Copies from global to shared memory that pass through no register, so that a thread can go on while they travel.
//
// A thread starts some copies, closes them into a group, and later waits until only its newest groups are still on
// their way. Compute capability 7.5 has no such instructions, so there a copy is done at once.
#pragma once

#include "matmul/shared_address.cuh"

// Reads the first so many of 16 bytes, and writes zeros for the rest. It needs compute capability 8.0.
__device__ inline void start_part_of_copy(void* to, const void* from, int bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(to)), "l"(from), "r"(bytes));
}

// BYTES is 4 or 16, and both addresses are multiples of it. Unless `inside`, nothing is read and zeros are written.
template <int BYTES>
__device__ void start_copy(void* to, const void* from, bool inside = true) {
#if __CUDA_ARCH__ >= 800
  const int bytes_read = inside ? BYTES : 0;
  if constexpr (BYTES == 16) {
    start_part_of_copy(to, from, bytes_read);
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;" ::"r"(shared_address(to)), "l"(from), "r"(bytes_read));
  }
#else
  if constexpr (BYTES == 16) {
    *static_cast<int4*>(to) = inside ? *static_cast<const int4*>(from) : int4{};
  } else {
    *static_cast<int*>(to) = inside ? *static_cast<const int*>(from) : 0;
  }
#endif
}

__device__ inline void close_group() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

// This covers the calling thread's own copies. To see those of others, a barrier must follow.
template <int NEWEST>
__device__ void wait_for_all_groups_but() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(NEWEST) : "memory");
#endif
}
