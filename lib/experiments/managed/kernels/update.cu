// Managed memory: one pass over an array that the host has just written and will read next.
//
//   data[i] = 3 * data[i] + 1
//
// Every variant runs this same kernel. What differs is the kind of memory behind
// the pointer, and so how and when its bytes cross the link.
//
// Launch: one element per thread.
// Watch:  `on-demand`, where the kernel stops at a fault for every group of pages.

extern "C" __global__ void update(int* data, long long n) {
  const long long index = static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x;
  if (index < n) data[index] = 3 * data[index] + 1;
}
