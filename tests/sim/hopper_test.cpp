// Clusters, bulk copies and wgmma. Each right kernel is run again with one thing left out or changed.

#include "core/text.hpp"
#include "device/model/models.hpp"
#include "device/sim/hopper/tensor_map.hpp"
#include "device/sim/simulator.hpp"
#include "support/catch.hpp"
#include "support/lab/rig.hpp"

using namespace cudalab;

using test::Rig;

namespace {

constexpr const char* prelude = R"ptx(
#define PTX(text, ...) asm volatile("{" text "; }" :: __VA_ARGS__ : "memory")
#define AT(x) "r"(unsigned(__cvta_generic_to_shared(&x)))
#define CLUSTER_SYNC() PTX("barrier.cluster.arrive; barrier.cluster.wait")
#define INIT(bar, count) PTX("mbarrier.init.shared.b64 [%0], %1", AT(bar), "r"(count))
#define ARRIVE(bar) PTX("mbarrier.arrive.shared.b64 _, [%0]", AT(bar))
#define EXPECT(bar, bytes) PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1", AT(bar), "r"(bytes))
#define WAIT(bar, parity) PTX(".reg .pred p; L: mbarrier.try_wait.parity.shared.b64 p, [%0], %1; @!p bra L", AT(bar), "r"(parity))
#define LOAD(to, from, bytes, bar) PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3]", AT(to), "l"(from), "r"(bytes), AT(bar))
#define STORE(to, from, bytes) PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2; cp.async.bulk.commit_group", "l"(to), AT(from), "r"(bytes))
#define PROXY_FENCE() PTX("fence.proxy.async")
template <class T> __device__ T* in_block(T* own, int rank) { return (T*)__cluster_map_shared_rank(own, rank); }
)ptx";

struct Trial {
  std::string body;
  Shape grid{1};
  Shape block{64};
  std::optional<Shape> cluster;
};

struct Outcome {
  std::vector<Hazard> hazards;
  std::vector<int> b;
};

Outcome run(const Trial& kernel) {
  const auto device = open_simulator(find_model("h100"));
  const Rig rig(*device, kernel.body, prelude);
  Launch launch = rig.launch(kernel.grid, kernel.block);
  launch.cluster = kernel.cluster;
  device->launch_with(launch, {});
  return {device->take_observations().back().hazards, rig.read(rig.b)};
}

void check_right(const Trial& kernel, int count, const std::function<int(int)>& expected) {
  const Outcome outcome = run(kernel);
  for (const Hazard& hazard : outcome.hazards) FAIL_CHECK(to_string(hazard));
  std::vector<int> wanted(count);
  for (int at = 0; at < count; ++at) wanted[at] = expected(at);
  CHECK(std::vector(outcome.b.begin(), outcome.b.begin() + count) == wanted);
}

struct Mistake {
  std::string right;
  std::string wrong;
  HazardKind kind = HazardKind::race;
  int line = 0;
  std::string words;
};

void check_mistakes(const Trial& kernel, const std::vector<Mistake>& mistakes) {
  for (const Mistake& mistake : mistakes) {
    Trial broken = kernel;
    replace_all(broken.body, mistake.right, mistake.wrong);
    REQUIRE(broken.body != kernel.body);
    const std::vector<Hazard> hazards = run(broken).hazards;
    std::string all;
    for (const Hazard& hazard : hazards) all += to_string(hazard) + "\n";
    CAPTURE(mistake.right, mistake.wrong, all);
    CHECK(std::ranges::any_of(hazards, [&](const Hazard& hazard) {
      return hazard.kind == mistake.kind && hazard.line == mistake.line &&
             hazard.detail.find(mistake.words) != std::string::npos;
    }));
  }
}

}  // namespace

TEST_CASE("a cluster's blocks share their memory, between its barriers", "[hopper]") {
  const Trial kernel{R"(__shared__ int s[64], sum; const int rank = __clusterRelativeBlockRank(), next = (rank + 1) % 4;
      const int block = blockIdx.y * gridDim.x + blockIdx.x; s[t] = block; if (t == 0) sum = 0; a[block * 64 + t] = 7;
      CLUSTER_SYNC(); /*first*/
      const int seen = in_block(s, next)[63 - t] + 100 * a[(block ^ 1) * 64 + t];
      atomicAdd(in_block(&sum, 0), 1000);
      CLUSTER_SYNC(); /*last*/
      b[block * 64 + t] = seen + sum;)",
                     {4, 2},
                     {64},
                     Shape{2, 2}};
  check_right(kernel, 512, [](int at) {
    return std::array{1, 4, 3, 6, 5, 0, 7, 2}.at(at / 64) + 700 + (at / 64 == 0 || at / 64 == 2 ? 256'000 : 0);
  });
  check_mistakes(
      kernel, {{"CLUSTER_SYNC(); /*first*/", "__syncthreads();", HazardKind::race, 4, "may not have started"},
               {"CLUSTER_SYNC(); /*last*/", "__syncthreads();", HazardKind::race, 7, "cluster.sync()"},
               {"CLUSTER_SYNC(); /*last*/", "", HazardKind::use_after_free, 5, "may have ended"},
               {"(rank + 1) % 4", "rank + 1", HazardKind::out_of_bounds, 4, "rank 4, and the cluster has 4"},
               {"block ^ 1", "block ^ 2", HazardKind::race, 2, "another block"},
               {"CLUSTER_SYNC(); /*first*/", "if (t < 32) CLUSTER_SYNC(); __syncthreads();", HazardKind::no_progress, 3,
                "128 threads"}});
  CHECK_THROWS_WITH(run({kernel.body, {3, 2}, {64}, kernel.cluster}), ContainsSubstring("no whole number of clusters"));
}

TEST_CASE("bulk copies are done when their mbarrier or their group says so", "[hopper]") {
  const Trial kernel{
      R"(__shared__ alignas(16) int in[64], out[64]; __shared__ long long full; if (t == 0) INIT(full, 1);
      __syncthreads(); /*set up*/
      for (int step = 0; step < 3; ++step) {
        if (t == 0) { EXPECT(full, 256); LOAD(in[0], a + 64 * step, 128, full); LOAD(in[32], a + 64 * step + 32, 128, full); }
        WAIT(full, step % 2);
        const int value = in[63 - t];
        if (t == 0) PTX("cp.async.bulk.wait_group.read 0");
        __syncthreads(); /*emptied*/
        out[t] = value; PROXY_FENCE();
        __syncthreads(); /*filled*/
        if (t == 0) STORE(b + 64 * step, out, 256);
      })"};
  check_right(kernel, 192, [](int at) { return at ^ 63; });
  constexpr auto race = HazardKind::race;
  constexpr auto hang = HazardKind::no_progress;
  check_mistakes(kernel, {{"WAIT(full, step % 2);", "__syncthreads();", race, 6, "may not be done"},
                          {"step % 2", "0", hang, 5, "parity"},
                          {"EXPECT(full, 256)", "EXPECT(full, 128)", race, 6, "counts all the phase's bytes"},
                          {"EXPECT(full, 256)", "EXPECT(full, 512)", hang, 5, "256 bytes fewer"},
                          {"EXPECT(full, 256)", "EXPECT(full, 64)", hang, 5, "192 bytes more"},
                          {"INIT(full, 1)", "INIT(full, 64)", hang, 5, "1 of 64 arrivals"},
                          {"if (t == 0) INIT(full, 1);", "", HazardKind::uninitialized, 4, "mbarrier.init"},
                          {"__syncthreads(); /*set up*/", "", race, 5, "__syncthreads()"},
                          {"PROXY_FENCE();", "", race, 11, "fence.proxy.async"},
                          {"__syncthreads(); /*filled*/", "", race, 9, "barrier before the copy"},
                          {"wait_group.read 0", "wait_group.read 1", race, 9, "wait_group.read"},
                          {"out, 256", "out, 272", HazardKind::out_of_bounds, 11, "256-byte shared array"},
                          {"out, 256", "out, 100", HazardKind::misaligned, 11, "multiple of 16"},
                          {"b + 64 * step", "b + 1000", HazardKind::out_of_bounds, 11, "allocation"}});
}

TEST_CASE("one mbarrier orders nothing for another", "[hopper]") {
  const Trial ring{R"(__shared__ alignas(16) int tile[2][32]; __shared__ long long full[2], empty[2];
      if (t < 2) { INIT(full[t], 1); INIT(empty[t], 32); } __syncthreads();
      for (int step = 0; step < 8; ++step) { const int slot = step % 2, lap = step / 2 % 2;
        if (t == 32) { WAIT(empty[slot], lap ^ 1); EXPECT(full[slot], 128); LOAD(tile[slot], a + 32 * step, 128, full[slot]); }
        if (t < 32) { WAIT(full[slot], lap);
          b[32 * step + t] = tile[slot][t]; ARRIVE(empty[slot]); }
      })"};
  check_right(ring, 256, [](int at) { return at; });
  check_mistakes(ring, {{"tile[slot][t]", "tile[slot ^ 1][t]", HazardKind::race, 6, "may not be done"},
                        {"b[32 * step + t] = tile[slot][t]; ARRIVE(empty[slot]);",
                         "ARRIVE(empty[slot]); b[32 * step + t] = tile[slot][t];", HazardKind::race, 4, "a read"},
                        {"lap ^ 1", "lap", HazardKind::no_progress, 5, "parity"}});
}

TEST_CASE("copies reach other blocks, and can add", "[hopper]") {
  const Trial kernel{R"(__shared__ alignas(16) int both[4], passed[4], word; __shared__ long long full;
      const int rank = blockIdx.x; INIT(full, 1); EXPECT(full, 36); CLUSTER_SYNC();
      if (rank == 0) PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [%0], [%1], 16, [%2], %3",
                         AT(both), "l"(a + 4), AT(full), "h"(short(3)));
      __shared__ alignas(16) int own[4]; for (int at = 0; at < 4; ++at) b[4 * rank + at] = own[at] = 10 * (rank + 1); PROXY_FENCE();
      PTX("cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%0], [%1], 16, [%2]",
          AT(*in_block(passed, 1 - rank)), AT(own), AT(*in_block(&full, 1 - rank)));
      PTX("st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.b32 [%0], %1, [%2]",
          AT(*in_block(&word, 1 - rank)), "r"(100 * rank), AT(*in_block(&full, 1 - rank)));
      WAIT(full, 0);
      for (int at = 0; at < 4; ++at) both[at] += passed[at] + word; PROXY_FENCE();
      PTX("cp.reduce.async.bulk.global.shared::cta.bulk_group.add.s32 [%0], [%1], 16", "l"(b + 4 * rank), AT(both));
      PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0"); CLUSTER_SYNC();)",
                     {2},
                     {1},
                     Shape{2}};
  check_right(kernel, 8, [](int at) { return 4 + at % 4 + 30 + (at < 4 ? 100 : 0); });
}

// A is in registers, with its row's number in its first column and a one in its second. B is not swizzled.
TEST_CASE("wgmma's sums and tiles are its own until it is awaited", "[hopper]") {
  const Trial kernel{R"(__shared__ alignas(128) float tile[2][8][4];
      if (t < 64) tile[t / 32][t / 4 % 8][t % 4] = t < 32 && t % 4 < 2 ? (t % 4 == 0 ? 8 : t / 4) : 0;
      PROXY_FENCE(); __syncthreads();
      const int row = t / 32 * 16 + t % 32 / 4, k = t % 4; float d[4] = {};
      const float upper = k == 0 ? row : k == 1, lower = k == 0 ? row + 8 : k == 1;
      PTX("wgmma.fence.sync.aligned");
      asm volatile("wgmma.mma_async.sync.aligned.m64n8k8.f32.tf32.tf32 {%0, %1, %2, %3}, {%4, %5, %6, %6}, %7, 1, 1, -1;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "r"(__float_as_int(upper)), "r"(__float_as_int(lower)), "r"(0), "l"(__cvta_generic_to_shared(tile) / 16 | 8 << 16));
      PTX("wgmma.commit_group.sync.aligned"); /*started*/
      asm volatile("wgmma.wait_group.sync.aligned 0;" : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) :: "memory");
      for (int at = 0; at < 4; ++at) b[(row + at / 2 * 8) * 8 + 2 * k + at % 2] = -d[at];)",
                     {1},
                     {128}};
  check_right(kernel, 512, [](int at) { return at; });
  constexpr auto race = HazardKind::race;
  check_mistakes(kernel,
                 {{"PROXY_FENCE();", "", race, 7, "fence.proxy.async"},
                  {R"(PTX("wgmma.fence.sync.aligned");)", "", race, 7, "wgmma.fence"},
                  {"aligned 0;", "aligned 1;", race, 10, "wgmma.wait_group"},
                  {R"(PTX("wgmma.commit_group.sync.aligned");)", "", race, 10, "wgmma.commit_group"},
                  {"/*started*/", "__syncthreads(); if (t == 127) tile[0][0][0] = 1;", race, 8, "still be reading"},
                  {"8 << 16", "16 << 16", HazardKind::out_of_bounds, 7, "shared array"},
                  {"const int row", "if (t >= 96) return; const int row", HazardKind::no_progress, 9, "128 threads"}});
  Trial offset = kernel;
  replace_all(offset.body, "8 << 16", "1ull << 49 | 1ull << 62");
  CHECK_THROWS_WITH(run(offset), ContainsSubstring("lacks wgmma's descriptors with a base offset, at rig.cu:7"));
}

// Every element of A is the same, and so is every one of B.
TEST_CASE("wgmma and mma take each factor in its own type", "[hopper]") {
  const Trial kernel{
      R"(__shared__ alignas(128) int tile[512]; for (int at = t; at < 512; at += 128) tile[at] = 0xC0C0C0C0;
      PROXY_FENCE(); __syncthreads();
      const unsigned long long where = __cvta_generic_to_shared(tile) / 16 | 8 << 16 | 16ull << 32;
      int d[4] = {}, h[2] = {}; float f[4] = {};
      asm volatile("wgmma.fence.sync.aligned;"
          "wgmma.mma_async.sync.aligned.m64n8k32.s32.s8.u8 {%0, %1, %2, %3}, %6, %6, 0;"
          "wgmma.mma_async.sync.aligned.m64n8k32.f16.e4m3.e5m2 {%4, %5}, {%7, %7, %7, %7}, %6, 0, 1, 1;"
          "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
          : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(h[0]), "+r"(h[1]) : "l"(where), "r"(0x3C3C3C3C));
      asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 {%0, %1, %2, %3}, {%4, %4, %4, %4}, {%4, %4}, {%0, %1, %2, %3};"
          : "+f"(f[0]), "+f"(f[1]), "+f"(f[2]), "+f"(f[3]) : "r"(0x3C3C3C3C));
      b[3 * t] = d[3]; b[3 * t + 1] = h[1]; b[3 * t + 2] = f[3];)",
      {1},
      {128}};
  // 0x3C is 1.5 as e4m3 and 1 as e5m2, 0xC0 is -2 as either, and 0xD600 is -96 as a half.
  check_right(kernel, 384,
              [](int at) { return std::array<int, 3>{32 * -64 * 192, static_cast<int>(0xD600D600), 48}.at(at % 3); });
}

TEST_CASE("a box may skip rows and hang over its tensor's edges", "[hopper]") {
  const auto device = open_simulator(find_model("h100"));
  const Rig rig(*device,
                R"(__shared__ alignas(128) int box[16]; __shared__ long long full; INIT(full, 1); EXPECT(full, 64);
      PTX("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {4, 1, 1}], [%2]", AT(box), "l"(a + 512), AT(full));
      WAIT(full, 0); for (int at = 0; at < 16; ++at) b[at] = box[at];
      PTX("cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group [%1, {4, 0, 0}], [%0]", AT(box), "l"(a + 512));)",
                prelude);
  // Two planes of four rows, of which six ints out of eight are used. The box takes every second row.
  const sim::TensorMap map{.address = rig.a.address(),
                           .sides = {6, 4, 2, 1, 1},
                           .stride_bytes = {4, 32, 128},
                           .box = {4, 2, 2, 1, 1},
                           .steps = {1, 2, 1, 1, 1},
                           .dimensions = 3,
                           .type = ptx::s32};
  CHECK_THROWS_WITH(rig.run({1}, {1}), ContainsSubstring("cuTensorMapEncodeTiled did not make"));
  device->write(rig.a.address() + 512 * sizeof(int), std::as_bytes(std::span(&map, 1)));
  CHECK(rig.run({1}, {1}).hazards.empty());
  CHECK(rig.read(rig.b, 16) == std::vector{44, 45, 0, 0, 60, 61, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0});
  const std::vector<int> sums = rig.read(rig.a);
  CHECK(std::vector{sums[4], sums[5], sums[6], sums[12], sums[21]} == std::vector{4 + 44, 5 + 45, 6, 12, 21 + 61});
}
