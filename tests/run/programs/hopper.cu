// Clusters and large tiles through cooperative groups, and tensor maps that the driver makes. Each line counts errors.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda.h>

#include <cstdio>
#include <cstring>
#include <vector>

namespace cg = cooperative_groups;

#define PTX(text, ...) asm volatile("{" text "; }" ::__VA_ARGS__ : "memory")
#define AT(x) "r"(unsigned(__cvta_generic_to_shared(&x)))

__managed__ int errors;

__global__ void sum_tiles() {
  const auto tile = cg::tiled_partition<128>(cg::this_thread_block());  // no_progress
  for (int round = 0; round < 3; ++round) {
    const int sum = cg::reduce(tile, int(threadIdx.x + blockIdx.x), cg::plus<int>());
    if (tile.shfl(sum, 100) != 128 * (blockIdx.x + 128 * tile.meta_group_rank()) + 64 * 127) atomicAdd(&errors, 1);
    tile.sync();
  }
}

__global__ void swap_with_neighbour() {
  const cg::cluster_group cluster = cg::this_cluster();
  __shared__ int numbers[256];
  numbers[threadIdx.x] = 1000 * blockIdx.x + threadIdx.x;
  cluster.sync();
  const int* theirs = cluster.map_shared_rank(numbers, cluster.block_rank() ^ 1);
  if (theirs[threadIdx.x] != 1000 * (blockIdx.x ^ 1) + threadIdx.x || cluster.num_blocks() != 4) atomicAdd(&errors, 1);
  cluster.sync();
}

constexpr int ROWS = 60, COLUMNS = 40;

__host__ __device__ int value(int row, int column) {
  return row >= 0 && row < ROWS && column < COLUMNS ? (7 * row + 3 * column) % 17 - 8 : 0;
}

// A box of 64 rows comes in, whose first and last lie outside the matrix. Its first 16 columns are multiplied by their
// own transpose, and then the other way round, with the descriptors that suit the swizzle.
__global__ void square(const __grid_constant__ CUtensorMap map, int swizzle) {
  __shared__ alignas(1024) char box[64 * 128];
  __shared__ long long full;
  const int t = threadIdx.x;
  if (t == 0) {
    PTX("mbarrier.init.shared.b64 [%0], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1", AT(full),
        "r"(64 * swizzle));
    PTX("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {0, -1}], [%2]",
        AT(box), "l"(&map), AT(full));
  }
  __syncthreads();
  const long long deadline = clock64() + (1LL << 32);
  for (int landed = 0; landed == 0;) {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.b32 %0, 1, 0, p; }"
                 : "=r"(landed)
                 : AT(full)
                 : "memory");
    if (clock64() > deadline) __trap();
  }

  const unsigned long long mode = swizzle == 128 ? 1 : (swizzle == 64 ? 2 : 3);
  const unsigned long long where = __cvta_generic_to_shared(box) / 16 | (8ull * swizzle / 16) << 32 | mode << 62;
  float d[8] = {};
  asm volatile(
      "wgmma.fence.sync.aligned;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%0, %1, %2, %3}, %8, %8, 0, 1, 1, 0, 0;"
      "wgmma.mma_async.sync.aligned.m64n8k16.f32.bf16.bf16 {%4, %5, %6, %7}, %8, %8, 0, 1, 1, 0, 1;"
      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
      : "l"(where));
  for (int at = 0; at < 8; ++at) {
    const int row = t / 32 * 16 + t % 32 / 4 + at / 2 % 2 * 8, column = t % 4 * 2 + at % 2;
    int sum = 0;
    for (int k = 0; k < 16; ++k) sum += value(row - 1, k) * (at < 4 ? value(column - 1, k) : value(k - 1, column));
    if (d[at] != sum) atomicAdd(&errors, 1);
  }
  // The guide's picture of a swizzle: the chunks of the nth 128 bytes are numbered by an exclusive or with n.
  for (int byte = 2 * t; byte < 64 * swizzle; byte += 256) {
    const int chunk = byte / 16 ^ byte / 128 % (swizzle / 16);
    const float found = __int_as_float(*reinterpret_cast<unsigned short*>(box + chunk * 16 + byte % 16) << 16);
    if (found != value(byte / swizzle - 1, byte % swizzle / 2)) atomicAdd(&errors, 1);
  }
}

void report(const char* name) {
  const cudaError_t error = cudaDeviceSynchronize();
  printf("%s: %d, %s\n", name, errors, cudaGetErrorName(error));
  errors = 0;
}

int main(int argc, char**) {
  cudaLaunchAttribute clusters{cudaLaunchAttributeClusterDimension};
  clusters.val.clusterDim = {4, 1, 1};
  cudaLaunchConfig_t launch{8, 256, 0, nullptr, &clusters, 1};
  if (argc > 1) return cudaLaunchKernelEx(&launch, sum_tiles) + cudaDeviceSynchronize();  // this hangs a GPU

  sum_tiles<<<8, 256>>>();
  report("tiles");
  cudaLaunchKernelEx(&launch, swap_with_neighbour);
  report("clusters");
  launch.gridDim = 6;
  puts(cudaGetErrorName(cudaLaunchKernelEx(&launch, swap_with_neighbour)));

  std::vector<unsigned short> matrix;
  for (int at = 0; at < ROWS * COLUMNS; ++at) {
    const float whole = value(at / COLUMNS, at % COLUMNS);
    unsigned bits;
    memcpy(&bits, &whole, sizeof bits);
    matrix.push_back(bits >> 16);
  }
  void* tensor;
  cudaMalloc(&tensor, 2 * matrix.size());
  cudaMemcpy(tensor, matrix.data(), 2 * matrix.size(), cudaMemcpyHostToDevice);
  decltype(&cuTensorMapEncodeTiled) encode;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, 0);
#else
  cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 0);
#endif
  for (const unsigned swizzle : {1, 2, 3, 0}) {
    const cuuint64_t sides[]{COLUMNS, ROWS}, pitch = 2 * COLUMNS;
    const cuuint32_t box[]{swizzle > 0 ? 8U << swizzle : 4, 64}, steps[]{1, 1};
    CUtensorMap map;
    const CUresult result = encode(&map, CU_TENSOR_MAP_DATA_TYPE_BFLOAT16, 2, tensor, sides, &pitch, box, steps,
                                   CU_TENSOR_MAP_INTERLEAVE_NONE, CUtensorMapSwizzle(swizzle),
                                   CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    if (result != CUDA_SUCCESS) return printf("a box of 8 bytes: error %d\n", result) < 0;
    square<<<1, 128>>>(map, 16 << swizzle);
    report("swizzle");
  }
}
