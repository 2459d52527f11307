// Runs the rarer instructions and intrinsics in one warpgroup, and prints a checksum for each. rarer_forms.out is from
// a real GPU. Products take small whole numbers, whose sums are exact in any order. It needs sm_90a.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <mma.h>

#include <cstdio>

using u32 = unsigned;
using u64 = unsigned long long;
namespace wmma = nvcuda::wmma;

constexpr int THREADS = 128;

__device__ u32 arbitrary(u32 index) {
  u32 bits = (index + 1) * 0x9E3779B9u;
  bits = (bits ^ bits >> 15) * 0x85EBCA6Bu;
  return bits ^ bits >> 13;
}

// A word of numbers from -3 to 4.
template <class T>
__device__ u32 small(u32 index) {
  T parts[4 / sizeof(T)];
  for (u32 at = 0; at < 4 / sizeof(T); ++at) parts[at] = T(float(arbitrary(4 * index + at) % 8) - 3);
  u32 word;
  memcpy(&word, parts, 4);
  return word;
}

template <class T>
__device__ u64 mixed(const T& value) {
  unsigned char bytes[sizeof value];
  memcpy(bytes, &value, sizeof value);
  u64 sum = 0;
  for (const unsigned char byte : bytes) sum = sum * 1000003 + byte;
  return sum;
}

__device__ u32 shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }

template <class Operation>
__global__ void apply(Operation operation, u64* results, uint4* cells) {
  const u32 t = threadIdx.x;
  cells[t] = {small<float>(t), small<float>(t + 1), small<float>(t + 2), small<float>(t + 3)};
  results[t] = operation(t, arbitrary(t), arbitrary(t + THREADS), arbitrary(t + 2 * THREADS), cells + t);
}

template <class Operation>
void check(const char* name, Operation operation) {
  static u64* results = nullptr;
  if (results == nullptr) cudaMalloc(&results, THREADS * (sizeof(u64) + sizeof(uint4)));
  apply<<<1, THREADS>>>(operation, results, reinterpret_cast<uint4*>(results + THREADS));
  u64 host[THREADS], checksum = 0;
  cudaMemcpy(host, results, sizeof host, cudaMemcpyDeviceToHost);
  for (const u64 value : host) checksum = (checksum ^ value ^ checksum >> 31) * 0x9e3779b97f4a7c15 + 1;
  printf("%016llx %s\n", checksum, name);
}

// clang-format off
#define CHECK(name, ...) check(name, [] __device__(u32 t, u32 a, u32 b, u32 c, uint4* cell) -> u64 { __VA_ARGS__; })
#define CALL(...) CHECK(#__VA_ARGS__, return mixed(__VA_ARGS__))
#define PTX(text) CHECK(text, u32 d; asm volatile(text ";" : "=r"(d) : "r"(a), "r"(b), "r"(c)); return d)

void words() {
  PTX("vadd.s32.s32.s32.sat %0, %1, %2"); PTX("vsub.s32.u32.s32.sat %0, %1, %2"); PTX("vabsdiff.s32.s32.s32.add %0, %1, %2, %3");
  PTX("vmin.s32.s32.u32.max %0, %1, %2, %3"); PTX("vadd4.s32.s32.u32.sat %0, %1, %2, %3"); PTX("vavrg2.s32.s32.s32 %0, %1, %2, %3");
  PTX("vmax4.u32.u32.u32.add %0, %1, %2, %3"); PTX("vsub2.u32.u32.u32.sat %0, %1, %2, %3");
  PTX("prmt.b32.f4e %0, %1, %2, %3"); PTX("prmt.b32.b4e %0, %1, %2, %3"); PTX("prmt.b32.rc8 %0, %1, %2, %3");
  PTX("prmt.b32.ecl %0, %1, %2, %3"); PTX("prmt.b32.ecr %0, %1, %2, %3"); PTX("prmt.b32.rc16 %0, %1, %2, %3");
  PTX("slct.u32.s32 %0, %1, %2, %3"); PTX("cvt.pack.sat.s16.s32 %0, %1, %2"); PTX("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3");
  CALL(__vaddus4(a, b)); CALL(__vsubss2(a, b)); CALL(__vcmplts4(a, b)); CALL(__vavgu4(a, b)); CALL(__vsads2(a, b)); CALL(__vabsss4(a));
  CALL(__vimax3_s32(a, b, c)); CALL(__viaddmax_s16x2_relu(a, b, c)); CALL(__fns(a, b % 32, int(c % 9) - 4));
  CALL(__nv_fp8_e4m3(int(a) * 0x1p-22f)); CALL(__nv_fp8_e5m2(int(a) * 0x1p-15f));
}

void atomics() {
  CHECK("atomicAdd float4", const float4 old = atomicAdd((float4*)cell, make_float4(a, b, c, 0.1f)); return mixed(old) + 3 * mixed(*cell));
  CHECK("atomicAdd half2", const __half2 old = atomicAdd((__half2*)cell, __floats2half2_rn(a * 0x1p-30f, 0.1f)); return mixed(old) + 3 * mixed(*cell));
  CHECK("atomicAdd bfloat16", const __nv_bfloat16 old = atomicAdd((__nv_bfloat16*)cell + 1, __nv_bfloat16(a * 0x1p-30f)); return mixed(old) + 3 * mixed(*cell));
  CHECK("atomicCAS 128", __int128* wide = (__int128*)cell; const __int128 old = atomicCAS(wide, *wide + t % 2, __int128(a) << 70); return mixed(old) + 3 * mixed(*wide));
  CHECK("atomicExch 128", __int128* wide = (__int128*)cell; const __int128 old = atomicExch(wide, __int128(a) << 70); return mixed(old) + 3 * mixed(*wide));
}

#define MMA(text, Sum, sum, Factor) CHECK(text, Sum d[4] = {Sum(t), 1, 2, 3}; \
  asm volatile(text " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" : "+" #sum(d[0]), "+" #sum(d[1]), "+" #sum(d[2]), "+" #sum(d[3]) \
               : "r"(small<Factor>(a)), "r"(small<Factor>(b)), "r"(small<Factor>(c)), "r"(small<Factor>(t)), "r"(small<Factor>(~a)), "r"(small<Factor>(~b))); \
  return mixed(d))

void warp_products() {
  PTX("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1");
  CHECK("stmatrix", __shared__ uint4 rows[THREADS];
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" :: "r"(shared_address(rows + t)), "r"(a), "r"(b), "r"(c), "r"(t) : "memory");
    __syncwarp(); return mixed(rows[t]));
  MMA("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32", float, f, __nv_fp8_e4m3);
  MMA("mma.sync.aligned.m16n8k32.row.col.f32.e5m2.e5m2.f32", float, f, __nv_fp8_e5m2);
  MMA("mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32", int, r, signed char);
  MMA("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32", float, f, float);
  CHECK("mma f64", double d[2] = {double(t), 1};
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};" : "+d"(d[0]), "+d"(d[1]) : "d"(double(a % 1000)), "d"(double(b % 1000)));
    return mixed(d));
  CHECK("mma in pairs of quads", float d[8] = {};
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f32.f16.f16.f32 {%0, %1, %2, %3, %4, %5, %6, %7}, {%8, %9}, {%10, %11}, {%0, %1, %2, %3, %4, %5, %6, %7};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]), "+f"(d[7])
                 : "r"(small<__half>(a)), "r"(small<__half>(b)), "r"(small<__half>(c)), "r"(small<__half>(t)));
    return mixed(d));
  CHECK("wmma of bytes, saturating", __shared__ alignas(32) u32 bytes[THREADS]; __shared__ alignas(32) int sums[4][256];
    bytes[t] = a; __syncthreads();
    wmma::fragment<wmma::matrix_a, 8, 32, 16, signed char, wmma::col_major> left; wmma::fragment<wmma::matrix_b, 8, 32, 16, signed char, wmma::col_major> right;
    wmma::fragment<wmma::accumulator, 8, 32, 16, int> sum; wmma::fill_fragment(sum, 0x7FFFF000);
    wmma::load_matrix_sync(left, (signed char*)bytes, 16); wmma::load_matrix_sync(right, (signed char*)bytes, 16);
    wmma::mma_sync(sum, left, right, sum, true); wmma::store_matrix_sync(sums[t / 32], sum, 32, wmma::mem_row_major);
    __syncwarp(); return mixed(((int(*)[8])sums)[t]));
}

// Both operands come from one tile that is not swizzled. `from` is A: that tile, or four registers.
#define WGMMA(text, from, options, Sum, sum, Factor) CHECK(text " " from options, __shared__ alignas(128) u32 tile[4 * THREADS]; \
  for (int at = 0; at < 4; ++at) tile[4 * t + at] = small<Factor>(4 * t + at); \
  asm volatile("fence.proxy.async;" ::: "memory"); __syncthreads(); \
  const u64 where = shared_address(tile) / 16 | u64(128 / 16) << 16 | u64(256 / 16) << 32; Sum d[4] = {Sum(t), 1, 2, 3}; \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." text " {%0, %1, %2, %3}, " from ", %4, 1" options ";" \
               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" : "+" #sum(d[0]), "+" #sum(d[1]), "+" #sum(d[2]), "+" #sum(d[3]) \
               : "l"(where), "r"(small<Factor>(a)), "r"(small<Factor>(b)), "r"(small<Factor>(c)), "r"(small<Factor>(~t)) : "memory"); \
  return mixed(d))
#define REGISTERS "{%5, %6, %7, %8}"

void warpgroup_products() {
  WGMMA("m64n8k16.f32.f16.f16", "%4", ", 1, -1, 0, 0", float, f, __half);
  WGMMA("m64n8k16.f32.bf16.bf16", "%4", ", 1, 1, 1, 1", float, f, __nv_bfloat16);
  WGMMA("m64n8k16.f32.bf16.bf16", REGISTERS, ", -1, 1, 1", float, f, __nv_bfloat16);
  WGMMA("m64n8k8.f32.tf32.tf32", REGISTERS, ", 1, 1", float, f, float);
  WGMMA("m64n8k32.f32.e4m3.e4m3", "%4", ", 1, 1", float, f, __nv_fp8_e4m3);
  WGMMA("m64n8k32.s32.s8.u8", REGISTERS, "", int, r, signed char);
}

void bulk_copies() {
  CHECK("cp.reduce.async.bulk", __shared__ uint4 terms[THREADS];
    terms[t] = {a, b, c, t}; asm volatile("fence.proxy.async;" ::: "memory");
    asm volatile("cp.reduce.async.bulk.global.shared::cta.bulk_group.max.s32 [%0], [%1], 16; cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"
                 :: "l"(cell), "r"(shared_address(terms + t)) : "memory");
    return mixed(*cell));
}
// clang-format on

int main() {
  words(), atomics(), warp_products(), warpgroup_products(), bulk_copies();
  return cudaDeviceSynchronize() != cudaSuccess;
}
