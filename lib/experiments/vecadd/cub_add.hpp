// The baseline. CUB's device-wide algorithms do not compile under NVRTC, so nvcc builds this one.
#pragma once

#include <cstdint>

namespace cudalab::vecadd {

// It came with CUDA 12.9. Before that, Thrust's transform stands in.
bool cub_has_transform();

// Queues c = a + b on a cudaStream_t. Gives CUDA's message for an error, or null.
const char* cub_add(const float* a, const float* b, float* c, std::int64_t n, void* stream);

}  // namespace cudalab::vecadd
