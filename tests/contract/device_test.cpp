#include "device/gpu/gpu_device.hpp"
#include "device/interface/graphs.hpp"
#include "device/interface/host_threads.hpp"
#include "support/catch.hpp"
#include "support/lab/devices.hpp"
#include "support/lab/rig.hpp"

using namespace cudalab;

using test::Rig;
using Ints = std::vector<int>;

TEST_ON_BOTH_DEVICES("copies and fills move exactly their bytes", "[contract]") {
  const Rig rig(device, "");
  const Buffer pinned(device, 8, MemoryKind::pinned);
  CHECK(rig.a.address() % 256 == 0);
  device.fill(rig.b.address(), std::byte{0xFF}, 16, {});
  device.copy(pinned.address(), rig.a.address() + 20, 8, {});
  device.copy(rig.b.address() + 4, pinned.address(), 8, {});
  CHECK(rig.read(rig.b, 4) == Ints{-1, 5, 6, -1});
}

TEST_ON_BOTH_DEVICES("too much memory is refused with what is free", "[contract]") {
  CHECK_THROWS_WITH(device.allocate(std::int64_t{1} << 50, MemoryKind::device), ContainsSubstring("free"));
}

TEST_ON_BOTH_DEVICES("indices become warps with x changing fastest", "[contract]") {
  const Rig rig(device, R"(
      unsigned lane; asm("mov.u32 %0, %%laneid;" : "=r"(lane));
      if (blockIdx.y == 1 && blockIdx.z == 2) b[(threadIdx.z * 3 + threadIdx.y) * 5 + t] = lane + 100 * gridDim.z;)");
  rig.run({1, 2, 3}, {5, 3, 4});
  for (int thread = 0; const int value : rig.read(rig.b, 60)) CHECK(value == thread++ % 32 + 300);
}

TEST_ON_BOTH_DEVICES("a launch can give the size of its clusters", "[contract]") {
  SKIP_UNLESS(device.spec().architecture >= 90, "no clusters");
  const Rig rig(device, R"(asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(b[i]));)");
  Launch launch = rig.launch({6}, {1});
  launch.cluster = Shape{3};
  device.launch(launch, {});
  CHECK(rig.read(rig.b, 6) == Ints{0, 1, 2, 0, 1, 2});
}

TEST_ON_BOTH_DEVICES("dynamic shared memory opts in above 48 KiB", "[contract]") {
  const Rig rig(device, "extern __shared__ int s[]; s[15000 + t] = a[t]; __syncthreads(); b[t] = s[15063 - t];");
  CHECK(rig.run({1}, {64}, 15064 * 4).hazards.empty());
  CHECK(rig.read(rig.b, 2) == Ints{63, 62});
}

TEST_ON_BOTH_DEVICES("atomics, shuffles and votes see the whole warp", "[contract]") {
  const Rig rig(device, R"(
      int sum = a[i];
      for (int step = 16; step > 0; step /= 2) sum += __shfl_xor_sync(~0u, sum, step);
      const int odd = __popc(__ballot_sync(~0u, t % 2));
      if (t % 32 == 0) atomicAdd(b, sum + odd);)");
  device.fill(rig.b.address(), std::byte{0}, 4, {});
  CHECK(rig.run({4}, {256}).hazards.empty());
  CHECK(rig.read(rig.b, 1) == Ints{1023 * 512 + 512});
}

TEST_ON_BOTH_DEVICES("events order streams, and host functions run in stream order", "[contract]") {
  const Rig rig(device, "a[i] *= 3;");
  const Owned<Stream> first(device, device.create_stream({}));
  const Owned<Stream> second(device, device.create_stream({}));
  const Owned<Event> done(device, device.create_event());
  const Buffer pinned(device, 4, MemoryKind::pinned);
  int seen = 0;
  device.launch(rig.launch({1}, {32}), first.get());
  device.record(done.get(), first.get());
  device.wait(second.get(), done.get());
  device.copy(pinned.address(), rig.a.address() + 28, 4, second.get());
  device.host_threads().call([&] { seen = *host_pointer<int>(pinned.address()); }, second.get());
  device.synchronize();
  CHECK(seen == 21);
}

TEST_ON_BOTH_DEVICES("a captured graph runs only when it is launched", "[contract]") {
  const Rig rig(device, "a[i] += 10;");
  const auto graph = device.graphs().capture(std::vector{rig.launch({1}, {2}), rig.launch({1}, {1})});
  CHECK(rig.read(rig.a, 2) == Ints{0, 1});
  graph->launch({});
  CHECK(rig.read(rig.a, 2) == Ints{20, 11});
}

TEST_ON_BOTH_DEVICES("a device has a stopwatch or an inspector, never both", "[contract]") {
  CHECK((device.stopwatch() == nullptr) == device.spec().simulated);
  CHECK((device.inspector() != nullptr) == device.spec().simulated);
}

TEST_ON_GPU("the calculator's occupancy is the driver's", "[contract]") {
  const Rig rig(device, GENERATE("b[i] = a[i];", R"(
      int v[60]; for (int j = 0; j < 60; ++j) v[j] = a[i + 7 * j];
      __syncthreads();
      for (int j = 0; j < 60; ++j) b[i + j] = v[j] * v[59 - j];)"));
  for (const int threads : {32, 96, 256, 500, 768}) {
    for (const int shared : {0, 7000, 40'000, 60'000}) {
      const Launch launch = rig.launch({1}, {threads}, shared);
      CAPTURE(threads, shared);
      CHECK(describe(device.spec(), launch).occupancy.blocks_per_sm ==
            dynamic_cast<gpu::GpuDevice&>(device).driver_blocks_per_sm(launch));
    }
  }
}
