#include <cub/device/device_reduce.cuh>

#include "experiments/reduce/cub.hpp"

namespace cudalab::reduce {
namespace {

template <class Element>
cudaError_t reduce_as(const CubCall& call, void* scratch, std::size_t& scratch_bytes, cudaStream_t stream) {
  const auto* in = static_cast<const Element*>(call.in);
  auto* out = static_cast<Element*>(call.out);
  switch (call.operation) {
    case Operation::min: return cub::DeviceReduce::Min(scratch, scratch_bytes, in, out, call.n, stream);
    case Operation::max: return cub::DeviceReduce::Max(scratch, scratch_bytes, in, out, call.n, stream);
    default: return cub::DeviceReduce::Sum(scratch, scratch_bytes, in, out, call.n, stream);
  }
}

cudaError_t reduce_any(const CubCall& call, void* scratch, std::size_t& scratch_bytes, cudaStream_t stream) {
  switch (call.type) {
    case ElementType::f64: return reduce_as<double>(call, scratch, scratch_bytes, stream);
    case ElementType::i32: return reduce_as<int>(call, scratch, scratch_bytes, stream);
    default: return reduce_as<float>(call, scratch, scratch_bytes, stream);
  }
}

}  // namespace

const char* cub_reduce(const CubCall& call, void* scratch, std::size_t& scratch_bytes, void* stream) {
  const cudaError_t status = reduce_any(call, scratch, scratch_bytes, static_cast<cudaStream_t>(stream));
  return status == cudaSuccess ? nullptr : cudaGetErrorString(status);
}

}  // namespace cudalab::reduce
