#include <cmath>
#include <random>

#include "core/text.hpp"
#include "device/model/models.hpp"
#include "device/sim/simulator.hpp"
#include "experiments/matmul/matmul.hpp"
#include "experiments/reduce/reduce.hpp"
#include "experiments/stencil/stencil.hpp"
#include "experiments/transpose/transpose.hpp"
#include "experiments/vecadd/vecadd.hpp"
#include "support/catch.hpp"
#include "support/lab/devices.hpp"

using namespace cudalab;

using test::check_all_passed;
using test::run;

namespace {

// Sizes from a fixed seed, as a list for a flag.
std::string random_sizes(int count, unsigned largest, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::string> sizes(static_cast<std::size_t>(count));
  for (std::string& size : sizes) size = std::to_string(random() % largest + 1);
  return join(sizes, ",");
}

const std::vector<std::string> needs_hopper{"wgmma needs compute capability 9.0"};

}  // namespace

TEST_ON_BOTH_DEVICES("vecadd is right at ragged sizes", "[vecadd]") {
  check_all_passed(run(device, vecadd::experiment(),
                       {{{"n", "1,3,4,255,256,257," + random_sizes(4, 3000, 1)}, {"block", "33,256"}}}));
}

TEST_ON_GPU("vecadd is right to the last of 2^31 + 1 elements", "[vecadd][large]") {
  SKIP_UNLESS(device.free_bytes() > 40'000'000'000, "too little memory");
  check_all_passed(run(device, vecadd::experiment(), {{{"n", "2147483649"}}, {"grid", "grid-stride", "vector"}}));
}

TEST_ON_BOTH_DEVICES("every f32 matmul is right at tiny, thin and ragged shapes", "[matmul]") {
  check_all_passed(run(device, matmul::experiment(), {{{"m", "1,129"}, {"n", "1,68"}, {"k", "1,33"}, {"tile", "5"}}}),
                   needs_hopper);
  check_all_passed(run(device, matmul::experiment(),
                       {{{"m", random_sizes(2, 140, 2)},
                         {"n", random_sizes(2, 270, 3)},
                         {"k", random_sizes(1, 70, 4)},
                         {"tile", "5"}}}),
                   needs_hopper);
}

TEST_ON_BOTH_DEVICES("every tensor-core matmul is right at tiny, thin and ragged shapes", "[matmul]") {
  const std::string type = GENERATE("f16", "bf16", "tf32");
  check_all_passed(run(device, matmul::experiment(),
                       {{{"m", "1," + random_sizes(1, 140, 5)}, {"n", "3,72"}, {"k", "1,71"}, {"type", type}}}),
                   needs_hopper);
}

TEST_ON_BOTH_DEVICES("the tuned matmuls are right with every tile and split that they take", "[matmul]") {
  check_all_passed(run(device, matmul::experiment(),
                       {{{"m", "130"},
                         {"n", "259,260"},
                         {"k", "40"},
                         {"tile_m", "128"},
                         {"tile_n", "32,256"},
                         {"tile_k", "8,16"},
                         {"split_k", "1,3"}},
                        {"tuned"}}),
                   {"cannot share"});
}

// Rows of 67 and 301 elements start at every alignment, and a cluster of eight leaves some blocks no depth at all.
TEST_ON_BOTH_DEVICES("direct and deep are right for each type, alignment and size of cluster", "[matmul]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  const auto check = [&](const char* type, const char* method, const char* tile_m, const char* tile_n,
                         const char* ways) {
    for (const auto& [n, k] : {std::pair{"67", "301"}, {"72", "80"}}) {
      const FlagTexts flags{{"m", "70"},        {"n", n},           {"k", k},           {"type", type},
                            {"method", method}, {"tile_m", tile_m}, {"tile_n", tile_n}, {"split_k", ways}};
      const Report report =
          run(device, matmul::experiment(), {flags, {type == std::string("f32") ? "tuned" : "cluster"}, false});
      check_all_passed(report);
      CHECK(report.results.at(0).launches.back().kernel == std::string("matmul_") + method);
    }
  };
  check("f32", "direct", "16", "32", "8");
  check("f32", "direct", "48", "64", "1");
  check("tf32", "direct", "32", "32", "3");
  check("f16", "direct", "64", "64", "2");
  check("bf16", "direct", "64", "128", "1");
  check("tf32", "deep", "64", "128", "8");
  check("bf16", "deep", "128", "64", "1,3");
}

// Only A's own rows are loaded, and with k = 700 the ring goes round again over the ones that were cleared.
TEST_ON_BOTH_DEVICES("cluster is right with fewer rows than a box", "[matmul]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  const FlagTexts flags{{"m", "1,41"},    {"n", "70"},      {"k", "700"},    {"type", "tf32,bf16"},
                        {"tile_m", "64"}, {"tile_n", "64"}, {"stages", "4"}, {"method", "tiles,deep"}};
  check_all_passed(run(device, matmul::experiment(), {flags, {"cluster"}, false}));
}

TEST_CASE("tuned and cluster choose a kernel by the shape, and name it", "[matmul]") {
  const auto chosen = [](FlagTexts flags, const char* model = "h100") {
    const std::string variant = flags.contains("type") ? "cluster" : "tuned";
    const auto device = open_simulator(find_model(model));
    return run(*device, matmul::experiment(), {std::move(flags), {variant}, false}).results.at(0);
  };
  const Result tiny = chosen({{"n", "65"}});
  CHECK(tiny.tuning["method"] == Value("direct"));
  REQUIRE(tiny.launches.size() == 1);
  CHECK(tiny.launches[0].kernel == "matmul_direct");
  CHECK(chosen({{"n", "65"}, {"tile_k", "16"}}).tuning["method"] == Value("tiles"));
  CHECK(chosen({{"n", "32"}, {"k", "2000"}}).tuning["split_k"].integer() > 1);
  CHECK(chosen({{"n", "32"}, {"k", "2000"}, {"method", "direct"}}, "t4").tuning["split_k"] == Value(1));
  CHECK(chosen({{"n", "256"}, {"k", "4096"}, {"type", "bf16"}}).tuning["method"] == Value("deep"));
  CHECK(chosen({{"m", "1"}, {"n", "8192"}, {"type", "bf16"}}).tuning["tile_m"] == Value(64));

  CHECK_THAT(chosen({{"method", "deep"}}).reason, ContainsSubstring("needs tensor cores"));
  CHECK_THAT(chosen({{"method", "direct"}, {"tile_m", "256"}}).reason, ContainsSubstring("16x32x64 in 4"));
  CHECK_THAT(chosen({{"method", "direct"}, {"split_k", "9"}}).reason, ContainsSubstring("stops at 8"));
}

// The rings go round more than once, and on the small card each block takes several tiles.
TEST_CASE("Hopper's matmuls are right on the simulator, in clusters and with a split", "[matmul]") {
  DeviceSpec small = find_model("h100");
  small.sm_count = 2;
  const auto device = open_simulator(small, {.full = true});
  const FlagTexts shape{{"m", "257"}, {"n", "72"}, {"k", "200"}};
  const auto check = [&](FlagTexts flags, const std::vector<std::string>& variants) {
    flags.insert(shape.begin(), shape.end());
    check_all_passed(run(*device, matmul::experiment(), {flags, variants}));
  };
  check({{"type", "tf32"}}, {"wgmma", "producer", "persistent"});
  check({{"type", "bf16"}, {"tile_m", "64"}, {"tile_n", "128"}, {"stages", "2"}, {"cluster", "2"}, {"split_k", "1,2"}},
        {"cluster"});
  check({{"type", "tf32"}, {"tile_m", "256"}, {"tile_n", "128"}, {"split_k", "1,2"}}, {"cluster"});
  check({{"type", "f16"}, {"tile_m", "192"}, {"tile_n", "192"}, {"stages", "3,4"}, {"split_k", "1"}}, {"cluster"});
  check({{"tile_m", "64"}, {"tile_n", "64"}, {"split_k", "2"}}, {"split"});
}

TEST_ON_GPU("Hopper's matmuls are right over several waves, with every tile, cluster and split", "[matmul][large]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  const FlagTexts shape{{"m", "2100"},        {"n", "2203,2208"},   {"k", "333"},
                        {"tile_m", "64,128"}, {"tile_n", "64,192"}, {"split_k", "1,2"}};
  FlagTexts flags = shape;
  flags["tile_m"] += ",192";
  flags.insert({{"type", "bf16,tf32"}, {"cluster", "1,2"}});
  check_all_passed(run(device, matmul::experiment(), {flags, {"producer", "persistent", "cluster"}}));
  check_all_passed(run(device, matmul::experiment(), {shape, {"split"}}));
}

TEST_ON_GPU("split is as accurate as cuBLAS on signed and on positive inputs", "[matmul][large]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  const Report report =
      run(device, matmul::experiment(), {{{"n", "2048"}}, {"split"}}, {.init = GENERATE(Init::random, Init::positive)});
  CHECK(test::row(report, "split").metrics["error"].number().value() <=
        test::row(report, "cublas").metrics["error"].number().value());
}

TEST_ON_GPU("split carries infinities and NaNs, and loses only the bits below 2^-133", "[matmul][large]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  const std::vector<float> a{INFINITY,         -INFINITY,        NAN,      0, 0x1.FFFFFEp127f,
                             0x1.234566p-110f, 0x1.234566p-120f, 0x1p-130f};
  const std::vector<float> b{1, -0.5f, 0, INFINITY};
  std::vector<float> c(a.size() * b.size());

  Experiment experiment = matmul::experiment();
  Variant& split = *std::ranges::find(experiment.ladder, "split", &Variant::name);
  split.plan = [&, original = split.plan](Planner& planner) {
    Plan plan = original(planner);
    plan.before.emplace_back(Call{[&](Stream) {
      device.write(planner.array("a"), std::as_bytes(std::span(a)));
      device.write(planner.array("b"), std::as_bytes(std::span(b)));
    }});
    plan.steps.emplace_back(Call{[&](Stream) {
      device.synchronize();
      device.read(std::as_writable_bytes(std::span(c)), planner.array("c"));
    }});
    return plan;
  };
  run(device, experiment, {{{"m", "8"}, {"n", "4"}, {"k", "1"}}, {"split"}, false}, {.profile = true});

  for (std::size_t at = 0; at < c.size(); ++at) {
    const float exact = a[at / b.size()] * b[at % b.size()];
    CAPTURE(at, exact, c[at]);
    CHECK((c[at] == exact || (std::isnan(exact) && std::isnan(c[at])) || std::abs(c[at] - exact) <= 0x1p-133f));
  }
}

TEST_ON_GPU("matmul is right past 2^31 outputs and past 65,535 blocks in y", "[matmul][large]") {
  SKIP_UNLESS(device.free_bytes() > 40'000'000'000, "too little memory");
  check_all_passed(run(device, matmul::experiment(), {{{"n", "46341"}, {"k", "1"}}}), needs_hopper);
  check_all_passed(run(device, matmul::experiment(), {{{"m", "9000000"}, {"n", "3"}, {"k", "2"}}}), needs_hopper);
  check_all_passed(run(device, matmul::experiment(), {{{"n", "64"}, {"k", "65536"}}}), needs_hopper);
}

TEST_CASE("a matrix taller than a grid is launched in bands", "[matmul]") {
  const Report report =
      run(*test::simulator(), matmul::experiment(), {{{"m", "65540"}, {"n", "1"}, {"tile", "1"}}, {"coalesced"}});
  check_all_passed(report);
  CHECK(report.results.at(0).launches.size() == 2);
}

TEST_ON_BOTH_DEVICES("stencil is right with any radius and any block", "[stencil]") {
  check_all_passed(run(device, stencil::experiment(),
                       {{{"n", "1,63,64,65," + random_sizes(2, 1500, 6)}, {"radius", "0,3,70"}, {"block", "33"}}}));
}

TEST_ON_BOTH_DEVICES("segments is right across blocks, on both sides of each size of segment", "[stencil]") {
  check_all_passed(
      run(device, stencil::experiment(), {{{"n", "9001"}, {"radius", "1,2,63,64,127,128,200,1100"}}, {"segments"}}));
}

TEST_CASE("the work of segments hardly grows with the radius", "[stencil]") {
  const Report report =
      run(*test::simulator(), stencil::experiment(), {{{"n", "2^16"}, {"radius", "8,128"}}, {"segments"}, false});
  const auto instructions = [&](int row) {
    return report.results.at(row).launches.at(0).counts->total.warp_instructions;
  };
  CHECK(instructions(1) < 3 * instructions(0) / 2);
}

TEST_ON_BOTH_DEVICES("stencil has zeros beyond both ends", "[stencil]") {
  const Report report =
      run(device, stencil::experiment(), {{{"n", "10"}}, {"registers"}}, {.init = Init::ones, .print = true});
  CHECK(to_string(report.results.at(0).metrics["values"]) == "4 5 6 7 7 7 7 6 5 4");
}

TEST_CASE("above 48 KiB, shared is skipped and dynamic opts in where it can", "[stencil]") {
  const Request request{{{"n", "40"}, {"radius", "8192"}}, {"shared", "dynamic"}};
  const Report report = run(*test::simulator("h100"), stencil::experiment(), request);
  CHECK(test::row(report, "shared").status == Status::skipped);
  CHECK(test::row(report, "dynamic").status == Status::passed);
  CHECK_THAT(test::row(run(*test::simulator("t4"), stencil::experiment(), request), "dynamic").reason,
             ContainsSubstring("66,560") && ContainsSubstring("65,536"));
}

TEST_CASE("the broken stencils show their faults on the simulator", "[stencil]") {
  const Report report =
      run(*test::simulator(), stencil::experiment(), {{{"n", "1000"}}, {"no-sync", "divergent-barrier"}});
  CHECK(test::row(report, "no-sync").hazards.at(0).other_line.has_value());
  CHECK(test::row(report, "divergent-barrier").hazards.at(0).kind == HazardKind::divergent_barrier);
}

TEST_ON_GPU("a GPU never passes the stencil without a barrier, and never runs the divergent one", "[stencil][broken]") {
  const Report report = run(device, stencil::experiment(), {{{"n", "2^22"}}, {"no-sync", "divergent-barrier"}});
  CHECK(test::row(report, "no-sync").status != Status::passed);
  CHECK(test::row(report, "divergent-barrier").status == Status::skipped);
}

TEST_ON_BOTH_DEVICES("reduce is right for any size, block, type and operation", "[reduce]") {
  // The order of a GPU's atomics changes from run to run, and with it how far their sum is rounded off.
  check_all_passed(
      run(device, reduce::experiment(), {{{"n", "1,31,1000," + random_sizes(2, 9000, 7)}, {"block", "2,100"}}}),
      {"rounding: "});
  check_all_passed(
      run(device, reduce::experiment(), {{{"n", "1,777"}, {"block", "33"}, {"type", "f64,i32"}, {"op", "sum,min"}}}));
  check_all_passed(run(device, reduce::experiment(), {{{"n", "5,4099"}, {"block", "1024"}, {"op", "max"}}}));
}

TEST_ON_GPU("a float sum stalls at 2^24 only with one atomic for each element", "[reduce][large]") {
  const Report report = run(device, reduce::experiment(), {{{"n", "2^25"}}, {"atomic", "tuned"}}, {.init = Init::ones});
  CHECK(test::row(report, "tuned").metrics["value"] == Value(33'554'432.0));
  CHECK(test::row(report, "atomic").metrics["value"] == Value(16'777'216.0));
  CHECK(test::row(report, "atomic").status == Status::unchecked);
  CHECK_THAT(test::row(report, "atomic").reason, ContainsSubstring("rounding"));
}

TEST_ON_GPU("the tuned sum repeats bit for bit", "[reduce][large]") {
  const auto sum = [&] {
    return run(device, reduce::experiment(), {{{"n", "5000001"}}, {"tuned"}, false}).results.at(0).metrics["value"];
  };
  const Value first = sum();
  for (int repeat = 0; repeat < 10; ++repeat) CHECK(sum() == first);
}

TEST_ON_BOTH_DEVICES("transpose is right at thin and ragged shapes", "[transpose]") {
  check_all_passed(run(device, transpose::experiment(),
                       {{{"m", "1,33," + random_sizes(2, 200, 8)}, {"n", "1,64," + random_sizes(2, 200, 9)}}}));
}
