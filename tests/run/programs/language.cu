// The parts of CUDA C++ that course programs use beyond plain loops. language.out is from a real GPU.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_fp16.h>
#include <cuda_pipeline.h>
#include <curand_kernel.h>
#include <mma.h>

#include <cstdio>
#include <cuda/atomic>
#include <cuda/barrier>

namespace cg = cooperative_groups;

constexpr int THREADS = 64;
__device__ int out[4 * THREADS];

void show(const char* name, int count = THREADS) {
  int host[4 * THREADS];
  const cudaError_t error = cudaMemcpyFromSymbol(host, out, sizeof host);
  unsigned checksum = 0;
  for (int i = 0; i < count; ++i) checksum = checksum * 31 + host[i];
  std::printf("%s: %s, first %d, checksum %u\n", name, cudaGetErrorName(error), host[0], checksum);
}

__device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__global__ void recursion() { out[threadIdx.x] = fibonacci(threadIdx.x % 10 + 1); }

struct Shape {
  __device__ virtual int area() const = 0;
  __device__ virtual ~Shape() {}
};
struct Square : Shape {
  int side;
  __device__ explicit Square(int length) : side(length) {}
  __device__ int area() const override { return side * side; }
};
struct Wedge : Square {
  using Square::Square;
  __device__ int area() const override { return side * side / 2; }
};
__device__ __noinline__ Shape* make_shape(int size) { return size % 2 == 0 ? new Square(size) : new Wedge(size); }
__global__ void heap_and_virtual_calls() {
  const Shape* shape = make_shape(threadIdx.x + 2);
  out[threadIdx.x] = shape->area();
  delete shape;
}

struct Settings {
  char scale;
  double offsets[3];
  short pick;
};
__device__ __noinline__ Settings doubled(Settings settings) {
  for (double& offset : settings.offsets) offset *= 2;
  return settings;
}
__global__ void structs_and_local_arrays(Settings settings) {
  int squares[16];
  for (int i = 0; i < 16; ++i) squares[i] = i * i * settings.scale;
  out[threadIdx.x] = squares[(threadIdx.x + settings.pick) % 16] + int(doubled(settings).offsets[threadIdx.x % 3]);
}

__global__ void mathematics(float x) {
  const float at = x * (threadIdx.x + 1);
  const double sum =
      sinf(1e6f * at) + expf(-at) + powf(at, 1.5f) + erff(at) + log(double(at)) + cos(1e12 * at) + cbrt(double(at));
  out[threadIdx.x] = int(100 * sum) + __half2int_rn(__hmul(__float2half(at), hsqrt(__float2half(4))));
}

__global__ void random_numbers() {
  curandState state;
  curand_init(7, threadIdx.x % 4, 0, &state);
  out[threadIdx.x] = curand(&state) % 1000;
}

__global__ void groups() {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  int value = cg::reduce(tile, int(threadIdx.x), cg::plus<int>());
  if (threadIdx.x % 3 == 0) value += cg::coalesced_threads().size();
  out[threadIdx.x] = value + __syncthreads_count(threadIdx.x % 5 == 0);
}

__global__ void whole_grid() {
  const cg::grid_group grid = cg::this_grid();
  const int me = grid.thread_rank();
  out[me] = me;
  for (int round = 0; round < 3; ++round) {
    grid.sync();
    const int next = out[(me + THREADS + 1) % grid.size()];
    grid.sync();
    out[me] += next;
  }
}

#pragma nv_diag_suppress static_var_with_dynamic_init
__global__ void barrier_and_pipeline() {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ alignas(16) int staged[2][THREADS];
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, THREADS);
  block.sync();
  cuda::memcpy_async(block, staged[0], out, sizeof staged[0], barrier);
  __pipeline_memcpy_async(&staged[1][threadIdx.x], &out[THREADS + threadIdx.x], sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  barrier.arrive_and_wait();
  out[threadIdx.x] = staged[0][THREADS - 1 - threadIdx.x] * staged[1][(threadIdx.x + 33) % THREADS];
}

__device__ int tickets;
__global__ void last_block_adds_up() {
  __shared__ bool last;
  if (threadIdx.x == 0) {
    out[1 + blockIdx.x] = 3 * blockIdx.x;
    last = cuda::atomic_ref<int, cuda::thread_scope_device>(tickets).fetch_add(1) == gridDim.x - 1;
  }
  __syncthreads();
  if (!last || threadIdx.x != 0) return;
  out[0] = 0;
  for (int block = 0; block < gridDim.x; ++block) out[0] += out[1 + block];
}

__global__ void tensor_cores() {
  using namespace nvcuda::wmma;
  __shared__ alignas(32) __half factors[256];
  __shared__ alignas(32) float sums[256];
  for (int i = threadIdx.x; i < 256; i += 32) factors[i] = __int2half_rn(i * 7 % 11 - 5);
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, __half, col_major> a;
  fragment<matrix_b, 16, 16, 16, __half, row_major> b;
  fragment<accumulator, 16, 16, 16, float> c;
  fill_fragment(c, 1.0f);
  load_matrix_sync(a, factors, 16);
  load_matrix_sync(b, factors, 16);
  mma_sync(c, a, b, c);
  store_matrix_sync(sums, c, 16, mem_col_major);
  __syncwarp();
  for (int i = threadIdx.x; i < 256; i += 32) out[i] = int(sums[i]) + int(c.x[i / 32]);
}

__global__ void printing() {
  printf("[%5.2f|%-4d|%llx|%s|%c|%e|%03u%%]\n", 2.5f, -3, 1ULL << 40, "text", 'z', 1e-3, 7U);
}

int main() {
  recursion<<<1, THREADS>>>(), show("recursion");
  heap_and_virtual_calls<<<1, THREADS>>>(), show("heap and virtual calls");
  structs_and_local_arrays<<<1, THREADS>>>({3, {1.5, 2.5, 3.5}, 5}), show("structs and local arrays");
  mathematics<<<1, THREADS>>>(0.37f), show("mathematics");
  random_numbers<<<1, THREADS>>>(), show("random numbers");
  groups<<<1, THREADS>>>(), show("groups");
  cudaLaunchCooperativeKernel(reinterpret_cast<void*>(whole_grid), 4, THREADS, nullptr),
      show("whole grid", 4 * THREADS);
  barrier_and_pipeline<<<1, THREADS>>>(), show("barrier and pipeline");
  last_block_adds_up<<<20, THREADS>>>(), show("last block adds up", 21);
  tensor_cores<<<1, 32>>>(), show("tensor cores", 256);
  printing<<<1, 1>>>();
  return cudaDeviceSynchronize() != cudaSuccess;
}
