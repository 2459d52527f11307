// Kernels with a __shared__ variable that nvcc optimises away. Each mistake is marked with the hazard that it is.
// It is for the simulator only: one kernel waits for a flag with no deadline.
#include <cooperative_groups.h>

#include <cstdio>
#include <cub/warp/warp_reduce.cuh>

__global__ void barrier_of_others(int* out) {
  __shared__ int five;
  if (threadIdx.x == 0) five = 5;
  if (threadIdx.x >= 64) asm volatile("bar.sync 1, 64;" ::: "memory");
  if (threadIdx.x == 96) out[0] = five;  // race
}

template <int VALUE>
__global__ void only_in_last_block(int* out) {
  __shared__ struct {
    int first, second;
  } pair;
  if (threadIdx.x == 0) pair.first = VALUE, pair.second = out[200 + blockIdx.x];
  if (blockIdx.x + 1 < gridDim.x) __syncthreads();
  const int first = pair.first;  // race
  __syncthreads();
  if (threadIdx.x == 0) out[blockIdx.x] = first + pair.second;
}

namespace {
__global__ void one_for_all(int* out) {
  __shared__ int mine;
  mine = threadIdx.x;  // race
  out[threadIdx.x] = mine;
}
}  // namespace

__device__ int start_only_in_block_0() {
  __shared__ int start;
  if (blockIdx.x == 0 && threadIdx.x == 0) start = 7;
  __syncthreads();
  return start;  // uninitialized
}
__global__ void shared_is_not_for_the_grid(int* out) { out[blockIdx.x] = start_only_in_block_0(); }

__global__ void too_small(int* out) {
  __shared__ int staged[32];
  out[threadIdx.x] = 2 * (staged[threadIdx.x] = out[threadIdx.x]);  // out_of_bounds
}

// The host decides whether this is a mistake.
__constant__ bool skips_barrier;
template <bool>
__global__ void by_setting(int* out) {
  __shared__ int one;
  if (threadIdx.x == 0) one = 1;
  if (!skips_barrier) __syncthreads();
  out[threadIdx.x] = one;  // race
}

// The rest are right, and must do their work once.

__device__ int calls;
__device__ void wait_for_block() { __syncthreads(); }
__device__ void (*waiter)() = wait_for_block;

__global__ void right(int* out) {
  __shared__ int step;
  __shared__ int values[64];
  if (threadIdx.x == 0) step = 3;
  values[threadIdx.x] = 1;
  waiter();
  const int unused = values[threadIdx.x + 1];  // which an optimised build never loads
  atomicAdd(out, threadIdx.x < 63 ? unused * step : 0);
  if (threadIdx.x == 0 && atomicAdd(&calls, 1) == 0) printf("first call\n");
}

__global__ void right_with_the_same_value(int* out) {
  __shared__ int threads;
  threads = blockDim.x;
  atomicAdd(out, threads);
}

__global__ void __cluster_dims__(2, 1, 1) right_with_the_same_value_in_a_cluster(int* out) {
  __shared__ int threads;
  __shared__ int block;
  cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) block = blockIdx.x;
  cluster.sync();
  threads = blockDim.x;
  atomicAdd(out, threads + *cluster.map_shared_rank(&block, 0));
  cluster.sync();
}

__global__ void right_with_a_flag(int* out) {
  __shared__ int step;
  __shared__ volatile int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) step = 10, __threadfence_block(), ready = 1;
  if (threadIdx.x != 0) return;
  while (ready == 0) continue;
  __threadfence_block();
  atomicAdd(out, step);
}

__global__ void right_with_libraries(int* out) {
  __shared__ cub::WarpReduce<int>::TempStorage scratch[2];
  __shared__ int step;
  cooperative_groups::thread_block block = cooperative_groups::this_thread_block();
  cooperative_groups::invoke_one(block, [&] { step = 2; });
  block.sync();
  const int sum = cub::WarpReduce<int>(scratch[threadIdx.x / 32]).Sum(step);
  if (threadIdx.x % 32 == 0) atomicAdd(out, sum);
}

int main() {
  int* out;
  cudaMallocManaged(&out, 256 * sizeof(int));
  cudaMemset(out, 0, 256 * sizeof(int));
  right<<<2, 64>>>(out);
  right_with_the_same_value<<<1, 64>>>(out);
  right_with_the_same_value_in_a_cluster<<<2, 64>>>(out + 1);
  right_with_a_flag<<<1, 64>>>(out);
  right_with_libraries<<<2, 64>>>(out);
  by_setting<false><<<1, 64>>>(out + 1);
  cudaDeviceSynchronize();
  printf("%d\n", out[0]);

  barrier_of_others<<<1, 128>>>(out);
  only_in_last_block<4><<<50, 64>>>(out);
  one_for_all<<<1, 64>>>(out);
  shared_is_not_for_the_grid<<<2, 1>>>(out);
  too_small<<<1, 64>>>(out);
  const bool yes = true;
  cudaMemcpyToSymbol(skips_barrier, &yes, sizeof yes);
  by_setting<true><<<1, 64>>>(out);
  cudaDeviceSynchronize();
}
