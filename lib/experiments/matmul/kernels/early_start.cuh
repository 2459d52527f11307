// Programmatic dependent launch: a kernel starts before the one ahead of it in the stream has ended.
//
// A launch takes microseconds to get going, which is as long as a small helper such as widen.cu runs. Hopper can do
// the two at once, if the later kernel is launched with cudaLaunchAttributeProgrammaticStreamSerialization.
//
//   usual   | start | widen |
//                           | start | matmul |
//   early   | start | widen |
//                   | start | matmul |
//
// Both functions do nothing in a launch that has no such neighbour.
#pragma once

// The next kernel may start once every block has called this, or has ended.
__device__ inline void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Until the kernel before has ended, and its stores can be seen. What it wrote must not be read through a
// `const __restrict__` pointer, because the compiler may move such a load above the wait.
__device__ inline void wait_for_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
