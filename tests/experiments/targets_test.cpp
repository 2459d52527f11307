#include <set>

#include "compile/nvrtc/compiler.hpp"
#include "core/text.hpp"
#include "experiments/banks/banks.hpp"
#include "experiments/coalesce/coalesce.hpp"
#include "experiments/divergence/divergence.hpp"
#include "experiments/graph/graph.hpp"
#include "experiments/histogram/histogram.hpp"
#include "experiments/latency/latency.hpp"
#include "experiments/managed/managed.hpp"
#include "experiments/matmul/matmul.hpp"
#include "experiments/reduce/reduce.hpp"
#include "experiments/scan/scan.hpp"
#include "experiments/schedule/schedule.hpp"
#include "experiments/softmax/softmax.hpp"
#include "experiments/stencil/stencil.hpp"
#include "experiments/streams/streams.hpp"
#include "experiments/throughput/throughput.hpp"
#include "experiments/transpose/transpose.hpp"
#include "experiments/vecadd/vecadd.hpp"
#include "support/catch.hpp"
#include "support/lab/devices.hpp"

using namespace cudalab;

namespace {

struct Subject {
  Experiment experiment;
  FlagTexts flags;  // one row for each variant
};

Experiment deep_matmul() {
  Experiment experiment = matmul::experiment();
  std::erase_if(experiment.ladder, [](const Variant& variant) { return variant.name != "cluster"; });
  return experiment;
}

std::vector<Subject> subjects() {
  return {{vecadd::experiment()},
          {matmul::experiment(), {{"n", "67"}, {"k", "131"}, {"split_k", "2"}, {"type", "f32,tf32,f16"}}},
          {matmul::experiment(), {{"n", "67"}, {"k", "131"}, {"method", "direct"}}},
          {deep_matmul(), {{"type", "f16"}, {"method", "deep"}}},
          {stencil::experiment(), {{"n", "300"}}},
          {reduce::experiment(), {{"n", "300"}}},
          {transpose::experiment()},
          {histogram::experiment()},
          {scan::experiment(), {{"n", "3000"}}},
          {softmax::experiment()},
          {coalesce::experiment(), {{"stride", "2"}}},
          {banks::experiment(), {{"stride", "2"}}},
          {divergence::experiment(), {{"ways", "2"}}},
          {schedule::experiment()},
          {latency::experiment(), {{"n", "1000"}, {"bytes", "16"}, {"warps", "4"}, {"footprint", "16K"}}},
          {throughput::experiment(), {{"chains", "2"}}},
          {streams::experiment()},
          {graph::experiment()},
          {managed::experiment()}};
}

// The kernel files that were compiled, and the variants that were skipped.
std::pair<std::set<std::string>, std::set<std::string>> compile_all(const char* model, bool needing_gpu_too) {
  const auto device = test::simulator(model);
  std::set<std::string> files;
  std::set<std::string> skipped;
  for (const auto& [experiment, flags] : subjects()) {
    if (!experiment.needs_gpu.empty() && !needing_gpu_too) continue;
    Experiment all = experiment;
    for (Variant& variant : all.ladder) variant.role = variant.role == Role::on_request ? Role::step : variant.role;
    for (const CompiledRow& row : compile_sweep(*device, all, expand(all, {flags}, true))) {
      for (const auto& module : row.modules) files.insert(module->source);
      if (row.skip) skipped.insert(experiment.name + " " + row.variant->name);
    }
  }
  return {files, skipped};
}

// With the files that no variant's plan names, that is every kernel in the executable, bar those in `lacking`.
void check_compiles(const char* model, const std::set<std::string>& lacking) {
  const int architecture = test::simulator(model)->spec().architecture;
  SKIP_UNLESS(can_compile_for(architecture), "this toolkit is too old for that chip");
  std::set<std::string> files = compile_all(model, true).first;
  const Constants constants{{"TYPE", "f32"}, {"ROWS", 8},    {"ELEMENT", "float"},
                            {"OP", "sum"},   {"TILE_K", 64}, {"THREADS", 256}};
  for (const EmbeddedFile& file : embedded_files()) {
    const std::string name(file.name);
    if (!name.ends_with(".cu") || files.contains(name) || lacking.contains(name)) continue;
    CAPTURE(name);
    CHECK_FALSE(compile(embedded_source(name), constants, architecture)->kernels.empty());
  }
  for (const std::string& name : lacking) CHECK_FALSE(files.contains(name));
}

const std::set<std::string> hopper_only{"matmul/wgmma.cu",    "matmul/producer.cu", "matmul/persistent.cu",
                                        "matmul/cluster.cu",  "matmul/split.cu",    "matmul/deep.cu",
                                        "throughput/wgmma.cu"};

}  // namespace

TEST_CASE("every kernel compiles for sm_75", "[targets]") {
  std::set<std::string> lacking = hopper_only;
  lacking.insert("matmul/mma.cu");
  check_compiles("sm_75", lacking);
}

TEST_CASE("every kernel compiles for sm_80", "[targets]") { check_compiles("sm_80", hopper_only); }
TEST_CASE("every kernel compiles for sm_86", "[targets]") { check_compiles("sm_86", hopper_only); }
TEST_CASE("every kernel compiles for sm_89", "[targets]") { check_compiles("sm_89", hopper_only); }
TEST_CASE("every kernel compiles for sm_100", "[targets]") { check_compiles("sm_100", hopper_only); }
TEST_CASE("every kernel compiles for sm_120", "[targets]") { check_compiles("sm_120", hopper_only); }

TEST_CASE("every kernel compiles for sm_90, and the simulator skips just these", "[targets]") {
  check_compiles("sm_90", {});
  const std::set<std::string> skipped = compile_all("sm_90", false).second;
  CHECK(join({skipped.begin(), skipped.end()}, ", ") ==
        "histogram cub, matmul cublas, reduce cub, scan cub, softmax copy, stencil copy, streams equal-priority, "
        "streams high-priority, transpose copy, vecadd cub");
}
