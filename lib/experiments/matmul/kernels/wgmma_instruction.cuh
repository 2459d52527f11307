// The text of one wgmma instruction. It names each of a thread's TILE_N / 2 sums as an operand of its own, and
// inline PTX has no loops, so the preprocessor writes the lists.
#pragma once

// clang-format off
#define NAMES_64 \
  "%3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
  "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34"
#define NAMES_128 NAMES_64 ", " \
  "%35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, " \
  "%51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66"
#define NAMES_192 NAMES_128 ", " \
  "%67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, " \
  "%83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98"
#define NAMES_256 NAMES_192 ", " \
  "%99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, " \
  "%115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127, %128, %129, %130"

#define SUMS_4(s, i) "+f"(s[i]), "+f"(s[i + 1]), "+f"(s[i + 2]), "+f"(s[i + 3])
#define SUMS_16(s, i) SUMS_4(s, i), SUMS_4(s, i + 4), SUMS_4(s, i + 8), SUMS_4(s, i + 12)
#define SUMS_64(s) SUMS_16(s, 0), SUMS_16(s, 16)
#define SUMS_128(s) SUMS_64(s), SUMS_16(s, 32), SUMS_16(s, 48)
#define SUMS_192(s) SUMS_128(s), SUMS_16(s, 64), SUMS_16(s, 80)
#define SUMS_256(s) SUMS_192(s), SUMS_16(s, 96), SUMS_16(s, 112)

// The inputs are declared as outputs too, which numbers them 0 to 2 whatever the width. The last four numbers are the
// signs of A and B, and that A's rows run along K and B's do not.
#define WGMMA_EXPANDED(width, type, sums, a, b, add)                                  \
  asm volatile("{ .reg .pred add;\n"                                                  \
               "  setp.ne.b32 add, %2, 0;\n"                                          \
               "  wgmma.mma_async.sync.aligned.m64n" #width "k16.f32." #type "." #type \
               "  {" NAMES_##width "}, %0, %1, add, 1, 1, 0, 1; }"                     \
               : "+l"(a), "+l"(b), "+r"(add), SUMS_##width(sums))
#define WGMMA(width, type, sums, a, b, add) WGMMA_EXPANDED(width, type, sums, a, b, add)

// For tf32, with the first factor in four registers, which are numbered after the sums. Operand 0 is not used.
#define FACTORS_64  "%35, %36, %37, %38"
#define FACTORS_128 "%67, %68, %69, %70"
#define FACTORS_192 "%99, %100, %101, %102"
#define FACTORS_256 "%131, %132, %133, %134"
#define FROM_REGISTERS_EXPANDED(width, sums, first, second, add)                 \
  do {                                                                           \
    int unused;                                                                  \
    asm volatile("{ .reg .pred add;\n"                                           \
                 "  setp.ne.b32 add, %2, 0;\n"                                   \
                 "  wgmma.mma_async.sync.aligned.m64n" #width "k8.f32.tf32.tf32" \
                 "  {" NAMES_##width "}, {" FACTORS_##width "}, %1, add, 1, 1; }" \
                 : "=r"(unused), "+l"(second), "+r"(add), SUMS_##width(sums)     \
                 : "r"(__float_as_uint(first[0])), "r"(__float_as_uint(first[1])), \
                   "r"(__float_as_uint(first[2])), "r"(__float_as_uint(first[3]))); \
  } while (false)
#define WGMMA_FROM_REGISTERS(width, sums, first, second, add) FROM_REGISTERS_EXPANDED(width, sums, first, second, add)
// clang-format on
