#include "core/files.hpp"
#include "core/text.hpp"
#include "report/render/saved/read.hpp"
#include "run/run_program.hpp"

using namespace cudalab;
using namespace cudalab::test;

namespace {

// It has no external symbol, so nvcc gives its names an id that changes with each run.
std::string adds_one_times(const std::string& barrier) {
  return textf(R"(namespace {{
    __global__ void add(const float* a, const float* b, float* c, int n) {{
      __shared__ float one;
      if (threadIdx.x == 0) one = 1;
      {}
      const int i = blockIdx.x * blockDim.x + threadIdx.x;
      if (i < n) c[i] = one * a[i] + b[i];
    }} }})",
               barrier);
}

std::string notes_of(const Run& run) { return join(run.report.notes, "\n"); }

}  // namespace

TEST_CASE("mistakes with a shared variable that was optimised away are found, and nothing else changes", "[run]") {
  const std::string path = "tests/run/programs/removed_shared.cu";
  const Run run = run_program({source_path(path)});
  INFO(run.output.err);
  check_marked_hazards(run, path, {"race", "uninitialized", "out_of_bounds"});
  const std::vector<Hazard> hazards = hazards_in(run.report);
  CHECK(hazards.size() == 6);
  for (const Hazard& hazard : hazards) CHECK_THAT(hazard.detail, ContainsSubstring("has optimised this variable away"));
  CHECK(run.output.out == textf("first call\n{}\n", 2 * 63 * 3 + 64 * 64 + 10 + 4 * 32 * 2));
  CHECK_THAT(notes_of(run), !ContainsSubstring("optimised"));
}

TEST_CASE("a user's kernel fails for a race that the compiler hides, and passes with the remedy", "[kernel]") {
  const TemporaryFolder folder;
  const auto race = [&](const std::string& barrier) {
    write_file(folder.file("mine.cu"), adds_one_times(barrier));
    return test::cudalab({"vecadd", "--n", "1000", "--kernel", folder.file("mine.cu"), "--variant", "mine.cu",
                          "--device", "sim", "--format", "json"});
  };
  for (const char* cache : {"empty", "filled"}) {
    const ProcessOutput wrong = race("");
    INFO(cache << wrong.err);
    CHECK(wrong.exit_code == 1);
    CHECK_THAT(wrong.out, ContainsSubstring("Put __syncthreads() between the two"));
  }

  const ProcessOutput right = race("__syncthreads();");
  CHECK(right.exit_code == 0);
  const Result row = parse_report(right.out, "").results.at(0);
  CHECK(row.status == Status::passed);
  CHECK(row.launches.at(0).counts.value().total.wavefronts() == 0);  // the counts are the real build's
}

TEST_CASE("a race that the compiler hides is found whatever flags it is given", "[run]") {
  const std::string flags = GENERATE("-G", "-G -dopt on", "-rdc=true --use_fast_math");
  const Run run = run_text(R"(__global__ void k(int* out) {
      __shared__ int five;
      if (threadIdx.x == 0) five = 5;
      out[threadIdx.x] = five;
    }
    int main() { int* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); })",
                           split(flags, ' '));
  INFO(flags << run.output.err);
  const std::vector<Hazard> hazards = hazards_in(run.report);
  REQUIRE(hazards.size() == 1);
  CHECK(hazards[0].kind == HazardKind::race);
}

TEST_CASE("a race on the part of an array that the compiler keeps is reported once", "[run]") {
  const Run run = run_text(R"(__global__ void k(int* out) {
      __shared__ int two[2];
      if (threadIdx.x == 0) two[0] = 1;
      __syncthreads();
      if (threadIdx.x == 0) two[1] = clock();
      out[threadIdx.x] = two[0] + two[1];
    }
    int main() { int* out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); })");
  const std::vector<Hazard> hazards = hazards_in(run.report);
  REQUIRE(hazards.size() == 1);
  CHECK_THAT(hazards[0].detail, !ContainsSubstring("optimised"));
}

TEST_CASE("the report says where a variable that was optimised away could not be checked", "[run]") {
  const auto [body, grid, flag, note] = GENERATE(table<std::string, int, std::string, std::string>({
      {"#ifdef __CUDACC_DEBUG__\n#error\n#endif", 1, "--full",
       "could not be checked: the file does not compile with -G"},
      {"free(malloc(4));", 1, "--full", "could not run to its end"},
      {"", 100'000, "--quick", "in some of the blocks"},
  }));
  const Run run = run_text(textf(R"(__global__ void k(int* out) {{
      __shared__ int one;
      if (threadIdx.x == 0) one = 1;
      __syncthreads();
      {}
      atomicAdd(out, one);
    }}
    int main() {{ int* out; cudaMalloc(&out, 4); cudaMemset(out, 0, 4); k<<<{}, 256>>>(out); }})",
                                 body, grid),
                           {flag});
  INFO(run.output.err);
  CHECK(hazards_in(run.report).empty());
  CHECK_THAT(notes_of(run), ContainsSubstring(note));
}
