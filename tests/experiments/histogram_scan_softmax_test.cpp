#include <array>

#include "compile/nvrtc/compiler.hpp"
#include "core/text.hpp"
#include "experiments/histogram/histogram.hpp"
#include "experiments/scan/scan.hpp"
#include "experiments/softmax/softmax.hpp"
#include "harness/workspace.hpp"
#include "support/catch.hpp"
#include "support/lab/devices.hpp"

using namespace cudalab;

using test::check_all_passed;
using test::run;

namespace {

Tally tally_of(const Report& report, std::string_view variant) {
  Tally all;
  for (const LaunchRecord& launch : test::row(report, variant).launches) all += launch.counts.value().total;
  return all;
}

std::string values_of(const Report& report) { return to_string(report.results.at(0).metrics["values"]); }

}  // namespace

TEST_ON_BOTH_DEVICES("histogram is right for any size, type and number of bins", "[histogram]") {
  check_all_passed(run(device, histogram::experiment(), {{{"n", "1,17,20011"}, {"bins", "1,256"}, {"block", "33"}}},
                       {.init = Init::skewed}));
  check_all_passed(run(device, histogram::experiment(), {{{"n", "3,9001"}, {"bins", "300,13000"}, {"type", "i32"}}}));
}

TEST_CASE("a histogram's input is uniform, skewed or all in one bin", "[histogram]") {
  const auto counts = [](Init init) {
    return values_of(run(*test::simulator(), histogram::experiment(), {{{"n", "4000"}, {"bins", "2"}}, {"wide"}},
                         {.init = init, .print = true}));
  };
  CHECK(counts(Init::ones) == "0 4000");
  CHECK(std::stod(counts(Init::random)) == Approx(2000).margin(100));
  CHECK(std::stod(counts(Init::skewed)) == Approx(3364).margin(100));  // the fourth root of a half
}

TEST_CASE("bins that a byte or a block cannot hold are skipped", "[histogram]") {
  const Report report = run(*test::simulator(), histogram::experiment(),
                            {{{"n", "9"}, {"bins", "100000"}, {"type", "u8,i32"}}, {"global", "wide"}, false});
  CHECK_THAT(report.results.at(0).reason, ContainsSubstring("--type i32"));
  CHECK(report.results.at(2).status == Status::passed);
  CHECK_THAT(report.results.at(3).reason, ContainsSubstring("--variant global"));
}

TEST_ON_BOTH_DEVICES("scan is right on both sides of a section, a tile and a level", "[scan]") {
  check_all_passed(run(device, scan::experiment(), {{{"n", "1,256,257,2049,70001"}}}));
  check_all_passed(run(device, scan::experiment(), {{{"n", "1,3,4099"}, {"type", "i32"}, {"exclusive", ""}}}));
  check_all_passed(run(device, scan::experiment(), {{{"n", "1,700"}}, {"one-block"}}));
  check_all_passed(run(device, scan::experiment(), {{{"n", "600001"}}, {"tuned"}}));
}

TEST_ON_BOTH_DEVICES("an exclusive scan leaves each element out of its own sum", "[scan]") {
  const RunOptions ones{.init = Init::ones, .print = true};
  CHECK(values_of(run(device, scan::experiment(), {{{"n", "4"}}, {"tuned"}}, ones)) == "1 2 3 4");
  CHECK(values_of(run(device, scan::experiment(), {{{"n", "4"}, {"exclusive", ""}}, {"tuned"}}, ones)) == "0 1 2 3");
}

// On the simulator earlier blocks have always finished, so a tile never has to look past its neighbour. Here the last
// block runs alone, after 299 tiles of which only the first few are complete.
TEST_CASE("a tile looks back over many windows to the nearest complete one", "[scan]") {
  const auto device = test::simulator();
  const std::string file = GENERATE("scan/look_back.cu", "scan/tuned.cu");
  const std::uint64_t complete_up_to = GENERATE(0, 42, 170, 171, 298);
  constexpr std::uint64_t tiles = 300;
  constexpr std::int64_t tile = 128;

  // With a grid of one block `tuned` would take ticket 299 for a later launch, so it is told of a larger grid.
  Source source = embedded_source(file);
  replace_all(source.text, "gridDim.x", std::to_string(tiles));
  const Constants constants{{"ELEMENT", "int"}, {"EXCLUSIVE", 1}, {"BLOCK", 32}, {"LOADS", 1}, {"SMS", 132}};
  std::vector<std::uint64_t> scratch(16 + tiles);
  scratch[0] = tiles - 1;
  for (std::uint64_t at = 0; at + 1 < tiles; ++at)
    scratch[16 + at] = at <= complete_up_to ? (2ULL << 32) + 5 * (at + 1) : (1ULL << 32) + 5;

  const Buffer in(*device, tiles * tile * 4);
  const Buffer out(*device, tiles * tile * 4);
  const Buffer states(*device, std::ssize(scratch) * 8);
  device->fill(in.address(), std::byte{0}, tiles * tile * 4, {});
  device->write(states.address(), std::as_bytes(std::span(scratch)));
  device->launch({.kernel = {compile(source, constants, device->spec().architecture), "scan"},
                  .block = {32},
                  .args = {in.address(), out.address(), tiles * tile, states.address()}},
                 {});
  device->synchronize();
  std::array<int, 1> first{};
  device->read(std::as_writable_bytes(std::span(first)), out.address() + (tiles - 1) * tile * 4);
  CHECK(first[0] == 5 * (tiles - 1));
}

TEST_CASE("each later scan makes fewer trips through memory", "[scan]") {
  const Report report =
      run(*test::simulator(), scan::experiment(), {{{"n", "2^14"}}, {"shuffle", "reduce-then-scan", "look-back"}});
  const auto trips = [&](const char* variant) {
    const Tally tally = tally_of(report, variant);
    return static_cast<double>(tally.global_load_sectors + tally.global_store_sectors) / 2048;
  };
  CHECK(trips("shuffle") == Approx(4).margin(0.4));
  CHECK(trips("reduce-then-scan") == Approx(3).margin(0.1));
  CHECK(trips("look-back") == Approx(2).margin(0.1));
}

TEST_ON_BOTH_DEVICES("softmax is right for short, odd and long rows", "[softmax]") {
  check_all_passed(run(device, softmax::experiment(), {{{"m", "5"}, {"n", "1,3,128,1001"}, {"type", "f32,bf16"}}}));
  check_all_passed(run(device, softmax::experiment(), {{{"m", "2"}, {"n", "20001,100003"}}, {"on-chip", "tuned"}}));
}

TEST_CASE("softmax fails a kernel whose maximum starts at zero, or at minus infinity", "[softmax]") {
  const std::string start = GENERATE("0", "2 * LOWEST");
  Experiment experiment = softmax::experiment();
  Variant& online = *std::ranges::find(experiment.ladder, "online", &Variant::name);
  online.plan = [start, original = online.plan](Planner& planner) {
    Plan plan = original(planner);
    Source source = embedded_source("softmax/online.cu");
    replace_all(source.text, "my_most = LOWEST", "my_most = " + start);
    Kernel& kernel = std::get<Launch>(plan.steps.at(0)).kernel;
    kernel = {compile(source, {{"ELEMENT", "float"}, {"BLOCK", 256}}, planner.spec().architecture), "softmax"};
    return plan;
  };
  const Result row = run(*test::simulator(), experiment, {{{"m", "4"}, {"n", "300"}}, {"online"}}).results.at(0);
  CHECK(row.status == Status::failed);
  CHECK_THAT(row.reason, ContainsSubstring("minus infinity"));
}

TEST_CASE("softmax reads a row three times, then twice, then once", "[softmax]") {
  const Report report = run(*test::simulator(), softmax::experiment(), {{{"m", "2"}, {"n", "1024"}}});
  CHECK(tally_of(report, "block").global_load_sectors == 3 * 256);
  CHECK(tally_of(report, "online").global_load_sectors == 2 * 256);
  CHECK(tally_of(report, "on-chip").global_load_sectors == 256);
  CHECK(tally_of(report, "tuned").global_load_sectors == 256);
}

// The harness uses them only on a GPU, and there in slices.
TEST_ON_BOTH_DEVICES("their reference kernels agree with the host on a slice of the outputs", "[harness]") {
  const auto [experiment, flags] = GENERATE(
      table<Experiment, FlagTexts>({{histogram::experiment(), {{"n", "5000"}, {"type", "i32"}, {"bins", "3000"}}},
                                    {scan::experiment(), {{"n", "3000"}}},
                                    {scan::experiment(), {{"n", "3000"}, {"exclusive", ""}}},
                                    {softmax::experiment(), {{"m", "30"}, {"n", "101"}, {"type", "bf16"}}}}));
  Workspace workspace(device, experiment.problem(combinations(experiment.flags, flags, true).at(0), device.spec()),
                      true);
  workspace.fill_inputs(Init::integers, 1);
  const Reference& reference = workspace.problem().reference;
  constexpr std::int64_t first = 333;
  std::vector<Expected> on_host(2500);
  std::vector<Expected> on_device(on_host.size());
  reference.on_host(workspace.host_inputs(), first, on_host);

  const Buffer answers(device, std::ssize(on_host) * std::int64_t{sizeof(Expected)});
  const ReferenceSlice slice{
      {workspace.address("in")}, answers.address(), first, std::ssize(on_host), device.spec().architecture};
  for (const Launch& launch : reference.on_gpu(slice)) device.launch(launch, {});
  device.synchronize();
  device.read(std::as_writable_bytes(std::span(on_device)), answers.address());
  CHECK(std::ranges::equal(on_host, on_device, [](Expected a, Expected b) {
    return a.value == Approx(b.value).epsilon(1e-12) && a.scale == Approx(b.scale).epsilon(1e-12);
  }));
}

TEST_ON_GPU("histogram, scan and softmax are right past 2^31 elements", "[large]") {
  SKIP_UNLESS(device.free_bytes() > 40'000'000'000, "too little memory");
  check_all_passed(run(device, histogram::experiment(), {{{"n", "2147483653"}}, {}, false}));
  check_all_passed(
      run(device, histogram::experiment(), {{{"n", "2147483653"}}, {"replicated"}, false}, {.init = Init::ones}));
  check_all_passed(run(device, scan::experiment(), {{{"n", "2147483653"}}, {}, false}));
  check_all_passed(run(device, softmax::experiment(), {{{"m", "46341"}, {"n", "46341"}, {"type", "bf16"}}}));
}
