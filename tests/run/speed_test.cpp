// "Which is faster, and why?", as users ask it with no GPU.
#include <cmath>

#include "core/files.hpp"
#include "core/text.hpp"
#include "report/render/saved/read.hpp"
#include "run/run_program.hpp"

using namespace cudalab;

namespace {

const std::string habits = "tests/run/programs/slow_habits.cu";

Report habits_of(const std::string& group, std::vector<std::string> flags = {}) {
  flags.insert(flags.end(), {test::source_path(habits), "--", group});
  const test::Run run = test::run_program(flags);
  INFO(run.output.err);
  REQUIRE(run.output.exit_code == 0);
  return run.report;
}

Prediction predicted(const Report& report, std::size_t row) {
  INFO(join(report.notes, "\n"));
  REQUIRE(report.results.at(row).predicted);
  return *report.results[row].predicted;
}

Suggestion advice_of(const Prediction& prediction, const std::string& kind) {
  const auto found = std::ranges::find(prediction.advice, kind, &Suggestion::kind);
  return found != prediction.advice.end() ? *found : Suggestion{};
}

bool within(double factor, double a, double b) { return std::abs(std::log(a / b)) < std::log(factor); }

// What `compare` says when the second kernel takes the place of the first.
Result compared(const std::string& command, const std::string& before, const std::string& after) {
  const TemporaryFolder folder;
  for (const auto& [source, saved] : {std::pair(before, "before.json"), std::pair(after, "after.json")}) {
    write_file(folder.file("mine.cu"), source);
    std::vector<std::string> words = split(command + " --variant mine.cu --no-baseline", ' ');
    words.insert(words.end(), {"--kernel", folder.file("mine.cu"), "-o", folder.file(saved)});
    REQUIRE(test::cudalab(words).exit_code == 0);
  }
  const ProcessOutput run =
      test::cudalab({"compare", folder.file("before.json"), folder.file("after.json"), "--format", "json"});
  return parse_report(run.out, "compare").results.at(0);
}

}  // namespace

TEST_CASE("an atomic for each element is slower than one for each warp, as on an H100", "[predict]") {
  const std::string start =
      "__global__ void sum(const float* in, float* out, int n) { int i = blockIdx.x * blockDim.x + threadIdx.x;\n";
  const Result row = compared("reduce --n 2^22 --quick",
                              start +
                                  "float v = i < n ? in[i] : 0;\n"
                                  "for (int o = 16; o; o /= 2) v += __shfl_down_sync(~0u, v, o);\n"
                                  "if (threadIdx.x % 32 == 0) atomicAdd(out, v); }",
                              start + "if (i < n) atomicAdd(out, in[i]); }");
  CHECK(row.metrics["verdict"] == Value("slower"));
  CHECK(within(1.15, row.metrics["predicted_before_ms"].number().value(), 0.235));
  CHECK(within(1.15, row.metrics["predicted_after_ms"].number().value(), 7.37));
}

TEST_CASE("a kernel is not faster because a branch stopped diverging", "[predict]") {
  const std::string start =
      "__global__ void add(const float* a, const float* b, float* c, int n) {\n"
      "int i = blockIdx.x * blockDim.x + threadIdx.x;\n";
  const Result row = compared("vecadd --n 10001", start + "if (i < n) c[i] = a[i] + b[i]; }",
                              start +
                                  "if (i / 32 * 32 >= n) return;\n"
                                  "const bool inside = i < n; i = min(i, n - 1);\n"
                                  "for (int r = 0; r < 2000; ++r) asm volatile(\"mov.u32 %0, %0;\" : \"+r\"(i));\n"
                                  "const float sum = a[i] + b[i]; if (inside) c[i] = sum; }");
  CHECK((row.metrics["verdict"] == Value("same") || row.metrics["verdict"] == Value("slower")));
  CHECK_THAT(row.reason, ContainsSubstring("by predicted times"));
}

TEST_CASE("a program's own events rank its kernels as an H100 does, with --fast too", "[predict]") {
  std::vector<std::string> words{test::source_path("tests/run/programs/three_sums.cu")};
  if (GENERATE(false, true)) words.emplace_back("--fast");
  const test::Run run = test::run_program(words);
  const std::vector<std::string> lines = split(run.output.out, '\n');
  const auto printed_ms = [&](std::size_t line) { return std::stod(split(lines.at(line), ' ').at(1)); };
  CHECK(within(1.25, printed_ms(2), 0.66));
  CHECK(printed_ms(0) < 0.02);
  CHECK(printed_ms(1) < printed_ms(0));
  CHECK(within(1.25, predicted(run.report, 0).ms, 0.0025));
  CHECK(within(1.25, predicted(run.report, 1).ms, 0.0015));
  CHECK_THAT(run.output.err, ContainsSubstring("CUDA events are predicted"));
}

TEST_CASE("atomics are counted, and those that a warp combines cost little", "[predict]") {
  const Report report = test::run_program({test::source_path("tests/run/programs/counting.cu")}).report;
  CHECK(report.results.at(0).launches.at(0).counts.value().total.global_atomics == 16384);
  CHECK(report.results.at(1).launches.at(0).counts.value().total.global_atomics == 64);
  CHECK(within(1.25, predicted(report, 0).ms, 0.0014));
  CHECK(within(1.25, predicted(report, 1).ms, 0.0012));
}

TEST_CASE("double literals, an indexed array and narrow loads are named at their lines", "[predict]") {
  const Report report = habits_of("advised", {"--model", "rtx4090"});
  const Suggestion doubles = advice_of(predicted(report, 0), "double_literals");
  CHECK(doubles.line == test::line_marked(habits, "doubles"));
  CHECK_THAT(doubles.text, ContainsSubstring("1/64") && ContainsSubstring("write 0.999f"));
  CHECK(predicted(report, 0).ms > 4 * predicted(report, 1).ms);
  CHECK(!predicted(report, 0).calibrated);
  CHECK(advice_of(predicted(report, 2), "local_array").line == test::line_marked(habits, "indexed"));
  const Suggestion narrow = advice_of(predicted(report, 3), "narrow_loads");
  CHECK(narrow.line == test::line_marked(habits, "pieces"));
  CHECK_THAT(narrow.text, ContainsSubstring("25%"));
  CHECK(advice_of(predicted(report, 4), "narrow_loads").kind.empty());
}

// The cycles for each load are those of gpu-strides/h200.txt, in RRZE-HPC/gpu-benches.
TEST_CASE("a strided load from L1 takes as long as its banks or its lookups, whichever is longer", "[predict]") {
  const Report report = habits_of("strides");
  constexpr double loads = 32 * 1024;
  for (std::size_t row = 0; const double cycles : {8.0, 4.1, 32.0, 9.3}) {
    CAPTURE(cycles);
    CHECK(within(1.15, predicted(report, row++).ms * 1980e3 / loads, cycles));
  }
}

TEST_CASE("blocks that wait for their turn add up, and those that share a queue do not", "[predict]") {
  const Report report = habits_of("ordered", GENERATE(std::vector<std::string>{}, std::vector<std::string>{"--quick"}));
  constexpr double trip_to_l2_ms = 281 / 1980e3;
  CHECK(predicted(report, 0).ms > 1000 * trip_to_l2_ms);
  CHECK(predicted(report, 0).advice.at(0).kind == "serial_blocks");
  constexpr double atomic_ms = 0.585e-6;
  CHECK(within(1.5, predicted(report, 1).ms, (1 << 17) * atomic_ms));
}

TEST_CASE("a prediction follows the size of the cluster, wherever that is given", "[predict]") {
  const test::Run run = test::run_text(R"(
    __device__ void work(float* out, int blocks) {
      float x = threadIdx.x;
      for (int step = 0; step < 4000 * blocks; ++step) x = x * x + 1;
      out[blockIdx.x * 32 + threadIdx.x] = x;
    }
    __global__ void plain(float* out, int blocks) { work(out, blocks); }
    __global__ void __cluster_dims__(4, 1, 1) declared(float* out) { work(out, __clusterSizeInBlocks()); }
    __global__ void launched(float* out) { work(out, __clusterSizeInBlocks()); }
    int main() {
      float* out;
      cudaMalloc(&out, 1024);
      plain<<<8, 32>>>(out, 4);
      declared<<<8, 32>>>(out);
      cudaLaunchAttribute size{cudaLaunchAttributeClusterDimension};
      size.val.clusterDim = {4, 1, 1};
      const cudaLaunchConfig_t config{8, 32, 0, 0, &size, 1};
      cudaLaunchKernelEx(&config, launched, out);
    })");
  INFO(run.output.err);
  for (const std::size_t row : {1, 2}) CHECK(within(1.25, predicted(run.report, row).ms, predicted(run.report, 0).ms));
}

TEST_CASE("a kernel that the model cannot time gets no number, and a note with the reason", "[predict]") {
  const Report report = habits_of("unmodelled");
  REQUIRE(report.results.size() == 3);
  for (const Result& row : report.results) CHECK(!row.predicted);
  CHECK_THAT(join(report.notes, "\n"), ContainsSubstring("__nanosleep") && ContainsSubstring("malloc") &&
                                           ContainsSubstring("barrier of the whole grid"));
}
