// Throughput: nothing but 64x64x16 products on Hopper's tensor cores, four warps to each.
//
// A warp that issues `wmma` hands over every operand from its registers, and on
// Hopper that cannot keep a tensor core busy. With `wgmma`, four warps issue one
// larger product together, B comes straight from shared memory, and the warps do
// not wait for one product before they issue the next.
//
// A and B are all ones, so each product adds exactly 16 to every sum.
//
// Launch: blocks of 128 threads. Thread t of every block adds its sums to totals[t].
// Watch:  the share of the peak, beside --variant wmma.

#include <cuda_fp16.h>

static_assert(SUMS == 64 * 64 / 128, "each of 128 threads holds its share of a 64x64 tile");

constexpr int B_ELEMENTS = 16 * 64;
constexpr int BATCH = 16;

// B is a grid of 8x8 pieces of 128 bytes each, two deep and eight wide. The fields count in 16 bytes.
__device__ unsigned long long describe(const __half* b) {
  const unsigned long long address = __cvta_generic_to_shared(b) / 16;
  const unsigned long long next_in_depth = 128 / 16;
  const unsigned long long next_in_width = 256 / 16;
  return address | next_in_depth << 16 | next_in_width << 32;
}

// sums += A * B, where `a` holds the thread's eight elements of A.
__device__ void start_product(float (&sums)[SUMS], uint4 a, unsigned long long b) {
#define FOUR(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n64k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, %21, %22, "
      "%23, %24, %25, %26, %27, %28, %29, %30, %31}, {%32, %33, %34, %35}, %36, 1, 1, 1, 0;"
      : FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)
      : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "l"(b));
#undef FOUR
}

__device__ void show_stores_to_tensor_cores() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ void show_registers_to_tensor_cores() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ void finish_products() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
}

extern "C" __global__ void multiply_wgmma(const int* __restrict__ in, int* totals, int steps, int unit) {
  __shared__ __align__(128) __half b[B_ELEMENTS];

  for (int element = threadIdx.x; element < B_ELEMENTS; element += blockDim.x) b[element] = __int2half_rn(unit);
  show_stores_to_tensor_cores();
  __syncthreads();  // every warp's product reads all of B

  const uint4 a = reinterpret_cast<const uint4*>(b)[threadIdx.x];  // any eight ones will do
  float sums[SUMS];
  for (int sum = 0; sum < SUMS; ++sum) sums[sum] = in[threadIdx.x] + sum;

  // While one block waits for its batch, the SM's other blocks keep the tensor cores busy.
#pragma unroll 1
  for (int step = 0; step < steps; step += BATCH) {
    show_registers_to_tensor_cores();
#pragma unroll
    for (int product = 0; product < BATCH; ++product) start_product(sums, a, describe(b));
    finish_products();
  }

  int total = 0;
  for (const float sum : sums) total += static_cast<int>(sum);
  atomicAdd(&totals[threadIdx.x], total);
}
