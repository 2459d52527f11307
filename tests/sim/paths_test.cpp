// The ways through the simulator: checked, fast, finished, repeated and watched. All must leave the same memory.
#include <bit>
#include <cmath>
#include <random>

#include "core/text.hpp"
#include "device/model/models.hpp"
#include "device/sim/simulator.hpp"
#include "device/sim/vector/vectors.hpp"
#include "support/catch.hpp"
#include "support/lab/rig.hpp"

using namespace cudalab;

using test::Rig;

namespace {

std::unique_ptr<Simulator> open(SimulatorOptions options) {
  return open_simulator(find_model("h100"), std::move(options));
}

// Integer and float arithmetic, divergence, shuffles, shared and local arrays, atomics, and stores in place.
std::string random_kernel(std::mt19937& random) {
  const auto pick = [&](std::size_t count) { return random() % count; };
  const auto value = [&] { return std::array{"x", "y", "z", "t", "i", "7u"}.at(pick(6)); };
  std::string body =
      R"(__shared__ unsigned s[96]; unsigned x = a[i % 1024], y = 2654435761u * i, z = blockIdx.x, own[8];
      float f = t; double d = i; for (int j = 0; j < 8; ++j) own[j] = j; b[i % 1024] = 0;)";
  for (int line = 0; line < 30; ++line) {
    const char* to = std::array{"x", "y", "z"}.at(pick(3));
    const char* one = value();
    const char* other = value();
    const std::array statements{
        textf("{} = {} * {} + ({} >> 3);", to, one, other, to),
        textf("{} ^= {} / ({} % 9 + 1);", to, one, other),
        textf("{} += __umulhi({}, y) + min((int){}, (int)z);", to, one, other),
        textf("f = fmaf(f, 0.37f, {} % 100) / (1.5f + {} % 3);", one, other),
        textf("d = sqrt(d * d + {}); {} += (unsigned)(d * 0.25);", one, to),
        textf("if ({} & 1) {} += __float_as_uint(f); else f -= {} % 7;", one, to, other),
        textf("for (unsigned j = 0; j < {} % 5; ++j) {} = {} * 33 + j;", one, to, to),
        textf("{} += __shfl_xor_sync(~0u, {}, {});", to, one, 1 + pick(31)),
        textf("s[t] = {}; __syncthreads(); {} += s[{} % 96]; __syncthreads();", one, to, other),
        textf("own[{} % 8] += {}; {} += own[{} % 8];", one, to, to, other),
        textf("{} += a[({} * {} + z) % 1024];", to, one, 1 + pick(3)),
        textf("s[t] = {}; __syncthreads(); {} += s[t / 2 + 1] * s[t / 2] - s[t / 2 + 9]; __syncthreads();", one, to),
        textf("s[t] = 0; __syncthreads(); {} += atomicAdd(s + {} % 96, y); __syncthreads();", to, one),
        textf("a[i % 1024] += {};", one),
        textf("{} += atomicAdd(a + {} % 1024, {});", to, one, other),
    };
    body += statements.at(pick(statements.size())) + "\n";
  }
  return body + "b[i % 1024] += x + y + z + __float_as_uint(f);";
}

std::string notes_of(const std::string& body, const ProbeOptions& probe) {
  std::string notes;
  const auto device = open({.probe = probe, .note = [&](const std::string& text) { notes += text + "\n"; }});
  Rig(*device, body).run({2}, {64});
  return notes;
}

}  // namespace

TEST_CASE("random kernels leave the same bits on every path, core count and vector width", "[paths]") {
  std::mt19937 random(GENERATE(range(1, 9)));
  const std::string body = random_kernel(random);
  const auto outcome = [&](const SimulatorOptions& options) {
    const auto device = open(options);
    const Rig rig(*device, body);
    rig.run({48}, {96});
    return std::pair(rig.read(rig.a), rig.read(rig.b));
  };
  CAPTURE(body);
  const auto checked = outcome({.full = true, .threads = 1});
  CHECK((outcome({.fast = true, .threads = 1}) == checked));
  CHECK((outcome({.fast = true, .threads = 3}) == checked));
  CHECK((outcome({.whole_launch_budget = 20'000, .finish_budget = work_to_finish, .threads = 3}) == checked));
  for (const int bits : {128, 256, 512}) {
    sim::limit_vector_bits(bits);
    CHECK((outcome({.fast = true}) == checked));
  }
}

TEST_CASE("a launch that is too large to check is still finished, and says what was checked", "[paths]") {
  const auto device = open({.whole_launch_budget = 300, .finish_budget = work_to_finish, .sample_budget = 1});
  const Rig rig(*device, "b[i] = a[i] + 1;");
  const Counts counts = rig.run({32}, {32}).counts;
  CHECK_FALSE(counts.sampled());
  CHECK(counts.blocks_fast > 0);
  CHECK(counts.total.global_load_requests == counts.blocks_simulated);
  CHECK(rig.read(rig.b).at(500) == 501);
}

TEST_CASE("the fast path keeps to bounds, and looks for no race", "[paths]") {
  const auto device = open({.fast = true});
  const Observation observation = Rig(*device, "*a += 1;\n b[i + 1] = 0;").run({16}, {64});
  REQUIRE(observation.hazards.size() == 1);
  CHECK(observation.hazards[0].kind == HazardKind::out_of_bounds);
  CHECK(observation.counts.blocks_simulated == 0);
  CHECK(observation.counts.blocks_fast == 16);
}

// In each, the same instruction has been in bounds before, or the one next to it is.
TEST_CASE("the fast path's shortcuts miss no bad access", "[paths]") {
  const auto [access, kind] = GENERATE(table<std::string, HazardKind>({
      {"b[i] = a[i + 1];", HazardKind::out_of_bounds},
      {"b[i] = a[1022 - i];", HazardKind::out_of_bounds},
      {"b[i] = a[i] + a[i + 1LL];", HazardKind::out_of_bounds},
      {"const int* p = a + 1023 - i; b[i] = p[0] + p[-1];", HazardKind::out_of_bounds},
      {"b[i] = a[i + (i == 1001 ? 1LL << 30 : 0)];", HazardKind::out_of_bounds},
      {"b[i] = *(int*)((char*)a + 4 * t + blockIdx.x / 15);", HazardKind::misaligned},
      {"b[i] = s[t] + s[t + 1];", HazardKind::out_of_bounds},
      {"b[i] = atomicAdd(s + t + blockIdx.x / 15, 1);", HazardKind::out_of_bounds},
      {"b[i] = atomicAdd((int*)((char*)s + blockIdx.x / 15), 1);", HazardKind::misaligned},
  }));
  const auto device = open({.fast = true, .threads = 1});
  const Observation observation =
      Rig(*device, "__shared__ int s[64]; s[t] = i; __syncthreads();" + access).run({16}, {64});
  CAPTURE(access);
  REQUIRE(observation.hazards.size() == 1);
  CHECK(observation.hazards[0].kind == kind);
}

TEST_CASE("what is worked out once for each warp is worked out anew for each launch", "[paths]") {
  const auto device = open({.fast = true});
  const Rig rig(*device, "b[i] = 1000 * gridDim.x + 3 * blockDim.x + t;");
  rig.run({4}, {40});
  CHECK(rig.read(rig.b, 160).at(159) == 4159);
  rig.run({5}, {33});
  CHECK(rig.read(rig.b, 165).at(164) == 5131);
}

// With .relu an instruction takes its general form, and must give the same bits wherever those are a positive number.
TEST_CASE("half and bfloat16 round alike in vectors and lane by lane", "[paths]") {
  const auto [type, one, infinity] = GENERATE(std::tuple("f16", 0x3C00, 0x7C00), std::tuple("bf16", 0x3F80, 0x7F80));
  std::string body = textf("const unsigned short one = {}, infinity = {}, zero = 0;", one, infinity) + R"(
      unsigned long long state = i;
      for (int round = 0; round < 200; ++round) {
        state = state * 6364136223846793005 + 1442695040888963407;
        const unsigned short x = state >> 48, y = state >> 32, z = state >> 16;
        const float wide = __uint_as_float(state >> 32 & (round % 2 == 0 ? ~0u : ~0xFFFu));
        unsigned short quick[4], general[4];
        asm("add.rn.TYPE %0, %8, %9; fma.rn.relu.TYPE %4, %8, %11, %9; mul.rn.TYPE %1, %8, %9;"
            "fma.rn.relu.TYPE %5, %8, %9, %12; fma.rn.TYPE %2, %8, %9, %10; fma.rn.relu.TYPE %6, %8, %9, %10;"
            "cvt.rn.TYPE.f32 %3, %13; cvt.rn.relu.TYPE.f32 %7, %13;"
            : "=h"(quick[0]), "=h"(quick[1]), "=h"(quick[2]), "=h"(quick[3]), "=h"(general[0]), "=h"(general[1]),
              "=h"(general[2]), "=h"(general[3]) : "h"(x), "h"(y), "h"(z), "h"(one), "h"(zero), "f"(wide));
        for (int at = 0; at < 4; ++at) {
          const bool negative = quick[at] >= 0x8000 && quick[at] <= 0x8000 + infinity;
          atomicAdd(b + ((negative ? 0 : quick[at]) == general[at] ? 0 : 1), 1);
        }
      })";
  replace_all(body, "TYPE", type);
  const auto device = open({});
  const Rig rig(*device, body);
  device->fill(rig.b.address(), std::byte{0}, 8, {});
  rig.run({1}, {256});
  CHECK(rig.read(rig.b, 2) == std::vector{256 * 200 * 4, 0});
}

TEST_CASE("ex2 rounds as the host does, from underflow to overflow", "[paths]") {
  const auto device = open({});
  const Rig rig(
      *device,
      R"(float y; asm("ex2.approx.f32 %0, %1;" : "=f"(y) : "f"((i - 512) * 0.4375f)); b[i] = __float_as_int(y);)");
  rig.run({4}, {256});
  std::vector<int> expected(Rig::length);
  for (int at = 0; at < Rig::length; ++at)
    expected[at] = std::bit_cast<int>(static_cast<float>(std::exp2((at - 512) * 0.4375)));
  CHECK(rig.read(rig.b) == expected);
}

TEST_CASE("repeated launches stay exact, whether or not they change anything", "[paths]") {
  const auto device = open(options_for_programs());
  const Rig adding(*device, "a[i] += 2;");
  const Rig copying(*device, "b[i] = a[i];");
  for (int round = 0; round < 20; ++round) adding.run({2}, {64});
  CHECK(adding.read(adding.a).at(100) == 140);

  for (int round = 0; round < 20; ++round) CHECK(copying.run({2}, {64}).counts.total.global_store_requests == 4);
  device->fill(copying.a.address(), std::byte{1}, copying.a.bytes(), {});
  copying.run({2}, {64});
  CHECK(copying.read(copying.b, 128).at(100) == 0x01010101);
}

TEST_CASE("a fill that is repeated still undoes what came between", "[paths]") {
  const auto device = open(options_for_programs());
  const Rig rig(*device, "a[i] += 2;");
  const auto clear = [&] { device->fill(rig.a.address(), std::byte{0}, rig.a.bytes(), {}); };
  for (int round = 0; round < 5; ++round) {
    clear();
    clear();
    rig.run({2}, {64});
    CHECK(rig.read(rig.a).at(100) == 2);
  }
  clear();
  device->copy(rig.a.address(), rig.b.address(), 4, {});
  clear();
  CHECK(device->unwritten_ranges(rig.a.address(), 4).empty());
}

TEST_CASE("a launch's footprint is the bytes that it read and wrote", "[paths]") {
  const auto device = open({});
  const Rig rig(*device, "b[8 + i] = a[i];");
  sim::Footprint footprint;
  device->launch_with(rig.launch({2}, {10}), {.footprint = &footprint});
  CHECK(footprint.size() == 2);
  CHECK(std::ranges::count(footprint, sim::Touched{rig.a.address(), rig.a.address(), 80, false}) == 1);
  CHECK(std::ranges::count(footprint, sim::Touched{rig.b.address(), rig.b.address() + 32, 80, true}) == 1);
}

TEST_CASE("a watched line tells what one thread loads, computes and stores", "[paths]") {
  const std::string body = "int v = a[i];\n b[i] = v * a[3];";
  CHECK_THAT(notes_of(body, {.file = "rig.cu", .line = 2, .block = {1, 0, 0}, .thread = {37, 0, 0}}),
             ContainsSubstring("loads 3 from element 3") && ContainsSubstring("stores 303 to element 101"));
  CHECK_THAT(notes_of(body, {.file = "rig.cu", .line = 2, .thread = {64, 0, 0}}), ContainsSubstring("no such block"));
}

TEST_CASE("the first infinity is traced to the line that made it, unless it is discarded", "[paths]") {
  const std::string division = "float v = 1.0f / (a[i] - 37);\n";
  CHECK_THAT(notes_of(division + "((float*)b)[i] = 2 * v;", {.first_nan = true}),
             ContainsSubstring("rig.cu:1") && ContainsSubstring("37") && ContainsSubstring("Line 2 stores"));
  CHECK(notes_of(division + "((float*)b)[i] = fminf(v, 1);", {.first_nan = true}).empty());
}
