// The tensor core's own instructions, in which each lane knows which elements it holds.
//
// Lanes come in 8 groups of 4: group = lane / 4 and member = lane % 4. Every register holds 4 bytes of a factor, which
// is two halves or one tf32. One multiplication is 32 bytes deep.
//
//       A, 16 rows             B, 8 columns            sums, 16 x 8
//       +------+------+        +------+                +-----------+
//       | a[0] | a[2] |        | b[0] |                | sum[0, 1] |     In a box of A or of the sums, the group is the
//       +------+------+        +------+                +-----------+     row and the member is the place along it. In
//       | a[1] | a[3] |        | b[1] |                | sum[2, 3] |     B the group is the column.
//       +------+------+        +------+                +-----------+
#pragma once

#include "matmul/async_copy.cuh"
#include "matmul/types.cuh"

// Fetches four boxes of 8 rows by 16 bytes. Lanes 0 to 7 give the addresses of the first box's rows, and so on.
__device__ inline void load_boxes(unsigned (&to)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row)));
}

// The same, and transposes each box as 8 x 8 halves.
__device__ inline void load_boxes_transposed(unsigned (&to)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row)));
}

// Hopper rounds ties to even in one instruction. The older form, which rounds them away from zero, takes several.
#if __CUDA_ARCH__ >= 900
#define ROUND_TO_TF32 "cvt.rn.tf32.f32 %0, %1;"
#else
#define ROUND_TO_TF32 "cvt.rna.tf32.f32 %0, %1;"
#endif

__device__ inline void round_to_tf32(unsigned (&values)[4]) {
  for (unsigned& bits : values) asm(ROUND_TO_TF32 : "=r"(bits) : "f"(__uint_as_float(bits)));
}

#define MMA_SHAPE_f16 "m16n8k16.row.col.f32.f16.f16.f32"
#define MMA_SHAPE_bf16 "m16n8k16.row.col.f32.bf16.bf16.f32"
#define MMA_SHAPE_tf32 "m16n8k8.row.col.f32.tf32.tf32.f32"
#define MMA_PASTE(type) MMA_SHAPE_##type
#define MMA_SHAPE(type) MMA_PASTE(type)

// sum += A B, for the whole warp.
__device__ inline void multiply_add(float (&sum)[4], const unsigned (&a)[4], unsigned b0, unsigned b1) {
  asm volatile("mma.sync.aligned." MMA_SHAPE(TYPE) " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
               : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
}
