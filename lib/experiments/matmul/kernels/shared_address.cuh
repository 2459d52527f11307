#pragma once

// PTX takes places in shared memory as 32-bit offsets.
__device__ inline unsigned shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
