// Runs PTX instructions on awkward values and prints a checksum for each. instructions.out is from a real GPU.
// With an argument, it writes every result to that file too.
#include <cstdio>
#include <vector>

using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

constexpr int COUNT = 20;
constexpr int RESULTS = COUNT * COUNT * COUNT;

// The tables are named for the constraint and the type that they suit.
// clang-format off
__constant__ u16 h_int[COUNT] = {0, 1, 2, 7, 15, 16, 17, 127, 128, 255, 256, 1000, 0x7fff, 0x8000, 0x8001, 0xff00, 0xff80, 0xfffe, 0xffff, 0x1234};
__constant__ u32 r_int[COUNT] = {0, 1, 2, 5, 8, 24, 31, 32, 33, 255, 0x7531, 0x800000, 0x1000001, 0x7fffffff, 0x80000000, 0x80000001, 0xdeadbeef, 0xffff8000, 0xfffffffe, 0xffffffff};
__constant__ u64 l_int[COUNT] = {0, 1, 3, 31, 32, 63, 64, 0x1000001, 0x7fffffff, 0x80000000, 0xffffffff, 0x100000000, 0x20000000000001, 0x123456789abcdef, 0x7fffffffffffffff, 0x8000000000000000, 0x8000008000000001, 0xffffffff80000000, ~1ULL, ~0ULL};
__constant__ u16 h_f16[COUNT] = {0, 0x8000, 1, 0x83ff, 0x400, 0x1001, 0x3555, 0x3800, 0x3c00, 0x3c01, 0xbc01, 0x3e00, 0x4100, 0xc248, 0x6801, 0x7bff, 0xfbff, 0x7c00, 0xfc00, 0x7e00};
__constant__ u16 h_bf16[COUNT] = {0, 0x8000, 1, 0x807f, 0x80, 0x0d01, 0x3eab, 0x3f00, 0x3f80, 0x3f81, 0xbf81, 0x3fc0, 0x4020, 0xc049, 0x4381, 0x7f7f, 0xff7f, 0x7f80, 0xff80, 0x7fc0};
__constant__ u32 r_f32[COUNT] = {0, 0x80000000, 1, 0x807fffff, 0x800000, 0x33800000, 0x3eaaaaab, 0x3f000000, 0x3f800000, 0x3f801000, 0xbf808000, 0x3fc00000, 0x40200000, 0xc0490fdb, 0x477ff000, 0x4f000000, 0xff7fffff, 0x7f800000, 0xff800000, 0x7fc00000};
__constant__ u64 l_f64[COUNT] = {0, 1ULL << 63, 1, 0x800fffffffffffff, 0x36a0000000000000, 0x3ca0000000000000, 0x3fd5555555555555, 0x3fe0000000000000, 0x3ff0000000000000, 0x3ff0000010000000, 0xbff0020000000001, 0x3ff8000000000000, 0x4004000000000000, 0xc00921fb54442d18, 0x41dfffffffe00000, 0x43e0000000000000, 0xffefffffffffffff, 0x7ff0000000000000, 0xfff0000000000000, 0x7ff8000000000000};
// clang-format on

// PTX leaves a NaN's bits open, so all NaNs count as one.
__device__ u64 tidy_int(u64 bits) { return bits; }
__device__ u64 tidy_f16(u64 bits) { return (bits & 0x7fff) > 0x7c00 ? ~0ULL : bits; }
__device__ u64 tidy_bf16(u64 bits) { return (bits & 0x7fff) > 0x7f80 ? ~0ULL : bits; }
__device__ u64 tidy_f32(u64 bits) { return (bits & 0x7fffffff) > 0x7f800000 ? ~0ULL : bits; }
__device__ u64 tidy_f64(u64 bits) { return bits << 1 > 0xffe0000000000000 ? ~0ULL : bits; }

template <class Operation>
__global__ void apply(Operation operation, u64* results) {
  const int index = blockIdx.x * blockDim.x + threadIdx.x;
  results[index] = operation(index % COUNT, index / COUNT % COUNT, index / COUNT / COUNT);
}

u64* results = nullptr;
FILE* dump = nullptr;

template <class Operation>
void check(const char* text, Operation operation) {
  apply<<<RESULTS / 160, 160>>>(operation, results);
  std::vector<u64> host(RESULTS);
  cudaMemcpy(host.data(), results, RESULTS * sizeof(u64), cudaMemcpyDeviceToHost);
  u64 checksum = 0;
  for (const u64 value : host) checksum = (checksum ^ value ^ checksum >> 31) * 0x9e3779b97f4a7c15 + 1;
  std::printf("%016llx %s\n", checksum, text);
  if (dump != nullptr) std::fwrite(host.data(), sizeof(u64), RESULTS, dump);
}

#define CHECK(out, out_type, in, in_type, text)                                             \
  check(text, [] __device__(int a, int b, int c) {                                          \
    auto result = out##_int[0];                                                             \
    asm volatile("{" text ";}"                                                              \
                 : "=" #out(result)                                                         \
                 : #in(in##_##in_type[a]), #in(in##_##in_type[b]), #in(in##_##in_type[c])); \
    return tidy_##out_type(result);                                                         \
  })
#define UNARY(size, type, name) CHECK(size, type, size, type, name " %0, %1")
#define BINARY(size, type, name) CHECK(size, type, size, type, name " %0, %1, %2")
#define TERNARY(size, type, name) CHECK(size, type, size, type, name " %0, %1, %2, %3")
#define CONVERT(out, out_type, in, in_type, name) CHECK(out, out_type, in, in_type, name " %0, %1")
#define COMPARE(size, type, name) CHECK(r, int, size, type, ".reg .pred p; " name " p, %1, %2; selp.b32 %0, 1, 0, p")
#define ATOMIC(size, type, bits, name)                                                                           \
  CHECK(size, type, size, type,                                                                                  \
        ".shared .b" bits " cells[160]; .reg .b32 at, t; .reg .b" bits                                           \
        " old; mov.u32 at, cells; mov.u32 t, %%tid.x;"                                                           \
        "mad.lo.u32 at, t, " bits "/8, at; st.shared.b" bits " [at], %1; atom.shared." name "; ld.shared.b" bits \
        " %0, [at]")

// clang-format off
void integers() {
  BINARY(r, int, "add.sat.s32"); BINARY(r, int, "mul.hi.s32"); BINARY(r, int, "mul.hi.u32"); BINARY(l, int, "mul.hi.s64");
  BINARY(l, int, "mul.hi.u64"); TERNARY(r, int, "mad.hi.s32"); TERNARY(l, int, "mad.lo.s64"); BINARY(r, int, "mul24.lo.s32");
  BINARY(r, int, "mul24.hi.u32"); TERNARY(r, int, "sad.s32"); BINARY(r, int, "div.s32"); BINARY(r, int, "rem.u32");
  BINARY(r, int, "rem.s32"); BINARY(l, int, "div.u64"); BINARY(l, int, "rem.s64"); UNARY(r, int, "abs.s32");
  BINARY(r, int, "min.u32"); BINARY(l, int, "max.s64"); BINARY(h, int, "min.s16"); BINARY(h, int, "mul.hi.s16");
  BINARY(r, int, "max.relu.s32"); BINARY(r, int, "add.s16x2"); BINARY(r, int, "shl.b32"); BINARY(r, int, "shr.s32");
  BINARY(r, int, "shr.u32"); TERNARY(r, int, "dp4a.s32.u32"); TERNARY(r, int, "dp2a.hi.s32.s32");
  CHECK(l, int, r, int, "mul.wide.s32 %0, %1, %2"); CHECK(r, int, h, int, "mul.wide.s16 %0, %1, %2");
  CHECK(l, int, r, int, "mad.wide.u32 %0, %1, %2, 0xffffffffff");
  CHECK(r, int, r, int, ".reg .b32 t; add.cc.u32 t, %1, %2; addc.u32 %0, %3, t");
  CHECK(l, int, l, int, ".reg .b64 t; sub.cc.u64 t, %1, %2; subc.u64 %0, %3, t");
  CHECK(r, int, r, int, ".reg .b32 t; mad.lo.cc.u32 t, %1, %2, %3; madc.hi.u32 %0, %1, %2, t");
  CHECK(l, int, l, int, ".reg .b32 t; cvt.u32.u64 t, %2; shr.s64 %0, %1, t");
  CHECK(h, int, h, int, ".reg .b32 t; cvt.u32.u16 t, %2; shr.s16 %0, %1, t");
}

void bits() {
  UNARY(r, int, "popc.b32"); UNARY(r, int, "clz.b32"); CONVERT(r, int, l, int, "clz.b64"); UNARY(l, int, "brev.b64");
  UNARY(r, int, "bfind.s32"); CONVERT(r, int, l, int, "bfind.shiftamt.u64"); TERNARY(r, int, "bfe.u32");
  TERNARY(r, int, "bfe.s32"); CHECK(r, int, r, int, "bfi.b32 %0, %1, %2, %3, 9"); BINARY(r, int, "bmsk.clamp.b32");
  BINARY(r, int, "bmsk.wrap.b32"); BINARY(r, int, "szext.clamp.s32"); TERNARY(r, int, "shf.l.wrap.b32");
  TERNARY(r, int, "shf.r.clamp.b32"); TERNARY(r, int, "prmt.b32"); CHECK(r, int, r, int, "lop3.b32 %0, %1, %2, %3, 0x6a");
  TERNARY(r, int, "vabsdiff4.u32.u32.u32.add"); TERNARY(r, int, "vabsdiff4.s32.s32.s32"); UNARY(r, int, "cnot.b32");
  CHECK(r, int, r, int, "fns.b32 %0, %1, 3, 2"); CHECK(r, int, r, int, "fns.b32 %0, %1, 30, -3");
}

void floats() {
  BINARY(r, f32, "add.rn.f32"); BINARY(r, f32, "add.rm.f32"); BINARY(r, f32, "sub.rz.ftz.f32"); BINARY(r, f32, "mul.rp.f32");
  BINARY(r, f32, "mul.rn.sat.f32"); TERNARY(r, f32, "fma.rn.f32"); TERNARY(r, f32, "fma.rm.f32"); TERNARY(r, f32, "fma.rn.ftz.f32");
  BINARY(r, f32, "div.rn.f32"); BINARY(r, f32, "div.rz.f32"); UNARY(r, f32, "sqrt.rp.f32"); UNARY(r, f32, "rcp.rn.f32");
  BINARY(r, f32, "min.f32"); BINARY(r, f32, "max.f32"); BINARY(r, f32, "max.NaN.f32"); BINARY(r, f32, "copysign.f32");
  UNARY(r, f32, "neg.f32"); UNARY(r, f32, "abs.ftz.f32"); BINARY(l, f64, "add.rp.f64"); BINARY(l, f64, "mul.rn.f64");
  TERNARY(l, f64, "fma.rn.f64"); TERNARY(l, f64, "fma.rz.f64"); BINARY(l, f64, "div.rm.f64"); UNARY(l, f64, "sqrt.rn.f64");
  BINARY(l, f64, "min.f64"); BINARY(h, f16, "add.rn.f16"); BINARY(h, f16, "mul.rn.ftz.f16"); TERNARY(h, f16, "fma.rn.f16");
  TERNARY(h, f16, "fma.rn.relu.f16"); BINARY(h, f16, "max.f16"); TERNARY(r, int, "fma.rn.f16x2"); TERNARY(h, bf16, "fma.rn.bf16");
  BINARY(h, bf16, "add.rn.bf16"); BINARY(r, int, "mul.rn.bf16x2");
}

void conversions() {
  CONVERT(r, f32, r, int, "cvt.rn.f32.s32"); CONVERT(r, f32, r, int, "cvt.rp.f32.u32"); CONVERT(r, f32, l, int, "cvt.rn.f32.u64");
  CONVERT(r, f32, l, int, "cvt.rm.f32.s64"); CONVERT(l, f64, l, int, "cvt.rz.f64.u64"); CONVERT(h, f16, r, int, "cvt.rn.f16.s32");
  CONVERT(r, int, r, f32, "cvt.rzi.s32.f32"); CONVERT(r, int, r, f32, "cvt.rni.u32.f32"); CONVERT(l, int, r, f32, "cvt.rmi.s64.f32");
  CONVERT(r, int, l, f64, "cvt.rpi.s32.f64"); CONVERT(r, int, l, f64, "cvt.rzi.u32.f64"); CONVERT(l, int, l, f64, "cvt.rzi.u64.f64");
  CONVERT(h, int, r, f32, "cvt.rzi.s16.f32"); CONVERT(r, f32, l, f64, "cvt.rn.f32.f64"); CONVERT(r, f32, l, f64, "cvt.rz.f32.f64");
  CONVERT(l, f64, r, f32, "cvt.f64.f32"); CONVERT(h, f16, r, f32, "cvt.rn.f16.f32"); CONVERT(h, f16, r, f32, "cvt.rp.f16.f32");
  CONVERT(h, f16, l, f64, "cvt.rn.f16.f64"); CONVERT(h, bf16, r, f32, "cvt.rn.bf16.f32"); CONVERT(r, f32, h, f16, "cvt.f32.f16");
  CONVERT(r, f32, h, bf16, "cvt.f32.bf16"); CONVERT(r, f32, r, f32, "cvt.rni.f32.f32"); CONVERT(r, f32, r, f32, "cvt.sat.f32.f32");
  CONVERT(l, f64, l, f64, "cvt.rmi.f64.f64"); CHECK(r, f32, r, f32, "cvt.rna.tf32.f32 %0, %1; and.b32 %0, %0, 0xffffe000");
  CHECK(r, int, r, f32, "cvt.rn.f16x2.f32 %0, %1, %2"); CHECK(h, int, r, f32, "cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2");
  CONVERT(r, int, h, int, "cvt.rn.f16x2.e5m2x2"); CONVERT(r, int, r, int, "cvt.s32.s8"); CONVERT(r, int, l, int, "cvt.sat.u32.s64");
  CONVERT(h, int, r, int, "cvt.sat.s16.u32"); CONVERT(l, int, h, int, "cvt.s64.s16");
}

void comparisons() {
  COMPARE(r, int, "setp.lt.s32"); COMPARE(r, int, "setp.hs.u32"); COMPARE(l, int, "setp.gt.u64"); COMPARE(h, int, "setp.le.s16");
  COMPARE(r, f32, "setp.ne.f32"); COMPARE(r, f32, "setp.geu.f32"); COMPARE(r, f32, "setp.eq.ftz.f32"); COMPARE(l, f64, "setp.nan.f64");
  COMPARE(h, f16, "setp.ltu.f16"); BINARY(r, f32, "set.gt.f32.f32"); BINARY(r, int, "set.le.f16x2.f16x2");
  CHECK(r, int, r, f32, ".reg .pred p; testp.normal.f32 p, %1; selp.b32 %0, 1, 0, p");
}

void atomics_and_warps() {
  ATOMIC(r, int, "32", "inc.u32 old, [at], %2"); ATOMIC(r, int, "32", "dec.u32 old, [at], %2");
  ATOMIC(r, int, "32", "min.s32 old, [at], %2"); ATOMIC(l, int, "64", "max.u64 old, [at], %2");
  ATOMIC(r, int, "32", "cas.b32 old, [at], %2, %3"); ATOMIC(r, f32, "32", "add.f32 old, [at], %2");
  CHECK(r, int, r, int, "shfl.sync.up.b32 %0, %1, %2, 0x1800, -1"); CHECK(r, int, r, int, "shfl.sync.down.b32 %0, %1, %3, 0x101f, -1");
  CHECK(r, int, r, int, "shfl.sync.bfly.b32 %0, %1, %2, 0x181f, -1"); CHECK(r, int, r, int, "shfl.sync.idx.b32 %0, %1, %2, 0x1c1f, -1");
  CHECK(r, int, r, int, ".reg .pred p; setp.lt.s32 p, %1, %2; vote.sync.ballot.b32 %0, !p, -1");
  CHECK(r, int, l, int, "match.any.sync.b64 %0, %2, -1"); CHECK(r, int, r, int, "redux.sync.min.s32 %0, %2, -1");
}
// clang-format on

int main(int argc, char** argv) {
  if (argc > 1) dump = std::fopen(argv[1], "wb");
  cudaMalloc(&results, RESULTS * sizeof(u64));
  integers();
  bits();
  floats();
  conversions();
  comparisons();
  atomics_and_warps();
  return cudaDeviceSynchronize() != cudaSuccess;
}
