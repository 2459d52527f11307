#include <cub/version.cuh>

#include "experiments/vecadd/cub_add.hpp"

#if CUB_VERSION >= 200800
#include <cub/device/device_transform.cuh>
#else
#include <thrust/execution_policy.h>
#include <thrust/system_error.h>
#include <thrust/transform.h>
#endif

namespace cudalab::vecadd {
namespace {

#if CUB_VERSION >= 200800
cudaError_t add(const float* a, const float* b, float* c, std::int64_t n, cudaStream_t stream) {
  return cub::DeviceTransform::Transform(cuda::std::make_tuple(a, b), c, n, cuda::std::plus<>(), stream);
}
#else
cudaError_t add(const float* a, const float* b, float* c, std::int64_t n, cudaStream_t stream) {
  try {
    thrust::transform(thrust::cuda::par_nosync.on(stream), a, a + n, b, c, thrust::plus<float>());
    return cudaSuccess;
  } catch (const thrust::system_error& error) {
    return static_cast<cudaError_t>(error.code().value());
  }
}
#endif

}  // namespace

bool cub_has_transform() { return CUB_VERSION >= 200800; }

const char* cub_add(const float* a, const float* b, float* c, std::int64_t n, void* stream) {
  const cudaError_t status = add(a, b, c, n, static_cast<cudaStream_t>(stream));
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace cudalab::vecadd
