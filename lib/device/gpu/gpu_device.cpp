#include "device/gpu/gpu_device.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/gpu/driver.hpp"
#include "device/gpu/errors.hpp"
#include "device/gpu/gpu.hpp"
#include "device/gpu/stopwatch.hpp"
#include "device/interface/owners.hpp"

namespace cudalab {
namespace gpu {
namespace {

cudaError_t allocate_as(MemoryKind kind, void** pointer, std::size_t bytes) {
  switch (kind) {
    case MemoryKind::pinned: return cudaHostAlloc(pointer, bytes, cudaHostAllocMapped | cudaHostAllocPortable);
    case MemoryKind::managed: return cudaMallocManaged(pointer, bytes);
    default: return cudaMalloc(pointer, bytes);
  }
}

}  // namespace

GpuDevice::GpuDevice(int index, TimedStream timed) : timed_(timed), index_(index), spec_(query_gpu(index)) {
  activate();
  int lowest_priority = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest_priority, &highest_priority_), "asking for stream priorities");
  spec_.stream_priorities = lowest_priority - highest_priority_ + 1;
}

// The members release their resources in this device's context.
GpuDevice::~GpuDevice() {
  static_cast<void>(cudaSetDevice(index_));
  stopwatch_.reset();
}

void GpuDevice::activate() const { check(cudaSetDevice(index_), "opening the GPU"); }

Stopwatch* GpuDevice::stopwatch() {
  if (!stopwatch_) stopwatch_ = make_stopwatch(*this, timed_);
  return stopwatch_.get();
}

Address GpuDevice::allocate(std::int64_t bytes, MemoryKind kind) {
  activate();
  void* pointer = nullptr;
  const cudaError_t status = allocate_as(kind, &pointer, static_cast<std::size_t>(std::max<std::int64_t>(bytes, 1)));
  if (status == cudaErrorMemoryAllocation) {
    static_cast<void>(cudaGetLastError());
    const std::string limit =
        kind == MemoryKind::pinned ? "the host cannot pin that much" : bytes_text(free_bytes()) + " is free";
    throw Skip(textf("it needs another {} of memory, and {}. Try a smaller size.", bytes_text(bytes), limit),
               ExitCode::unavailable);
  }
  check(status, "allocating memory");
  return address_of(pointer);
}

// Releasing fails only after a fault, which has been reported by then. The same goes for `destroy`.
void GpuDevice::release(Address address, MemoryKind kind) noexcept {
  static_cast<void>(kind == MemoryKind::pinned ? cudaFreeHost(native(address)) : cudaFree(native(address)));
}

std::int64_t GpuDevice::free_bytes() {
  activate();
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking for free memory");
  return static_cast<std::int64_t>(free);
}

void GpuDevice::write(Address to, std::span<const std::byte> from) {
  synchronize();
  copy(to, address_of(from.data()), std::ssize(from), {});
  synchronize(Stream{});
}

void GpuDevice::read(std::span<std::byte> to, Address from) {
  synchronize();
  copy(address_of(to.data()), from, std::ssize(to), {});
  synchronize(Stream{});
}

void GpuDevice::copy(Address to, Address from, std::int64_t bytes, Stream stream) {
  activate();
  check(cudaMemcpyAsync(native(to), native(from), static_cast<std::size_t>(bytes), cudaMemcpyDefault, native(stream)),
        "copying");
}

void GpuDevice::fill(Address to, std::byte value, std::int64_t bytes, Stream stream) {
  activate();
  check(cudaMemsetAsync(native(to), std::to_integer<int>(value), static_cast<std::size_t>(bytes), native(stream)),
        "filling memory");
}

CUfunction GpuDevice::function(const Launch& launch) {
  activate();
  return loader_.function(launch);
}

CUresult GpuDevice::try_launch(const Launch& launch, Stream stream) {
  const auto narrow = [](std::int64_t value) { return static_cast<unsigned>(value); };
  std::vector<CUlaunchAttribute> attributes;
  if (launch.cooperative) attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value = {.cooperative = 1}});
  if (const std::optional<Shape>& cluster = launch.cluster) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                          .value = {.clusterDim = {narrow(cluster->x), narrow(cluster->y), narrow(cluster->z)}}});
  }
  if (launch.starts_early && spec().architecture >= 90) {
    attributes.push_back({.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                          .value = {.programmaticStreamSerializationAllowed = 1}});
  }
  const CUlaunchConfig config{.gridDimX = narrow(launch.grid.x),
                              .gridDimY = narrow(launch.grid.y),
                              .gridDimZ = narrow(launch.grid.z),
                              .blockDimX = narrow(launch.block.x),
                              .blockDimY = narrow(launch.block.y),
                              .blockDimZ = narrow(launch.block.z),
                              .sharedMemBytes = narrow(launch.shared_bytes),
                              .hStream = native(stream),
                              .attrs = attributes.data(),
                              .numAttrs = static_cast<unsigned>(attributes.size())};
  return CUDALAB_DRIVER(cuLaunchKernelEx)(&config, function(launch), argument_pointers(launch).data(), nullptr);
}

void GpuDevice::launch(const Launch& launch, Stream stream) { check(try_launch(launch, stream), "launching a kernel"); }

int GpuDevice::driver_blocks_per_sm(const Launch& launch) {
  int blocks = 0;
  check(CUDALAB_DRIVER(cuOccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, function(launch),
                                                                    static_cast<int>(launch.block.volume()),
                                                                    static_cast<std::size_t>(launch.shared_bytes)),
        "asking for occupancy");
  return blocks;
}

Stream GpuDevice::create_stream(StreamOptions options) {
  activate();
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithPriority(&stream, options.blocking ? cudaStreamDefault : cudaStreamNonBlocking,
                                     options.high_priority ? highest_priority_ : 0),
        "creating a stream");
  return {address_of(stream)};
}

void GpuDevice::destroy(Stream stream) noexcept { static_cast<void>(cudaStreamDestroy(native(stream))); }

Event GpuDevice::create_event() {
  activate();
  cudaEvent_t event = nullptr;
  check(cudaEventCreate(&event), "creating an event");
  return {address_of(event)};
}

void GpuDevice::destroy(Event event) noexcept { static_cast<void>(cudaEventDestroy(native(event))); }

void GpuDevice::record(Event event, Stream stream) {
  activate();
  check(cudaEventRecord(native(event), native(stream)), "recording an event");
}

void GpuDevice::wait(Stream stream, Event event) {
  activate();
  check(cudaStreamWaitEvent(native(stream), native(event)), "waiting for an event");
}

std::optional<double> GpuDevice::elapsed_ms(Event start, Event end) {
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, native(start), native(end)), "reading events");
  return milliseconds;
}

void GpuDevice::synchronize(Stream stream) {
  activate();
  check(cudaStreamSynchronize(native(stream)), "waiting for a stream");
}

void GpuDevice::synchronize() {
  activate();
  check(cudaDeviceSynchronize(), "waiting for the GPU");
  loader_.unload_unused();
}

std::vector<void*> argument_pointers(const Launch& launch) {
  std::vector<void*> pointers;
  pointers.reserve(launch.args.size());
  // CUDA only reads through these.
  for (const Argument& argument : launch.args) pointers.push_back(const_cast<std::byte*>(argument.bytes().data()));
  return pointers;
}

}  // namespace gpu

std::unique_ptr<Device> open_gpu(int index, TimedStream timed) {
  return std::make_unique<gpu::GpuDevice>(index, timed);
}

}  // namespace cudalab
