#include <cub/version.cuh>

#include "experiments/vecadd/cub_add.hpp"

#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#else
#include <cub/device/device_for.cuh>
#endif

namespace cudalab::vecadd {
namespace {

#if CUB_VERSION >= 200800
cudaError_t add(const float* a, const float* b, float* c, std::int64_t n, cudaStream_t stream) {
  return cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, n, cuda::std::plus<>(), stream);
}
#else
// DeviceTransform came with CUDA 12.9.
struct AddAt {
  const float* a;
  const float* b;
  float* c;
  __device__ void operator()(std::int64_t i) const { c[i] = a[i] + b[i]; }
};

cudaError_t add(const float* a, const float* b, float* c, std::int64_t n, cudaStream_t stream) {
  return cub::DeviceFor::Bulk(n, AddAt{a, b, c}, stream);
}
#endif

}  // namespace

const char* cub_add(const float* a, const float* b, float* c, std::int64_t n, void* stream) {
  const cudaError_t status = add(a, b, c, n, static_cast<cudaStream_t>(stream));
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace cudalab::vecadd
