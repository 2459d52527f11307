// The element type that --type names. The host passes that word as TYPE.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

namespace stored_as {
using f32 = float;
using tf32 = float;
using f16 = __half;
using bf16 = __nv_bfloat16;
}  // namespace stored_as

using Element = stored_as::TYPE;
