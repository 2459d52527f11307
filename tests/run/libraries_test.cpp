#include "core/text.hpp"
#include "run/run_program.hpp"

using namespace cudalab;
using namespace cudalab::test;

// The .out files are what the programs printed on an H100.

TEST_CASE("cuBLAS computes by its definitions, and takes part in the checks", "[libraries]") {
  const std::string path = "tests/run/programs/blas_calls.cu";
  const Run run = run_program({source_path(path), "-lcublas", "-lcublasLt"});
  INFO(run.output.err);
  CHECK(run.output.out == read_source("tests/run/programs/blas_calls.out"));
  CHECK(run.output.exit_code == 0);
  check_marked_hazards(run_program({source_path(path), "-lcublas", "--", "mistakes"}), path,
                       {"race", "uninitialized", "out_of_bounds"});
}

TEST_CASE("cuRAND gives a GPU's numbers, and takes part in the checks", "[libraries]") {
  const std::string path = "tests/run/programs/random_calls.cu";
  const Run run = run_program({source_path(path), "-lcurand"});
  INFO(run.output.err);
  CHECK(run.output.out == read_source("tests/run/programs/random_calls.out"));
  CHECK(run.output.exit_code == 0);
  check_marked_hazards(run_program({source_path(path), "-lcurand", "--", "mistakes"}), path, {"race", "out_of_bounds"});
}

TEST_CASE("Thrust's own ways raise no alarm, and ranges that overlap still do", "[libraries]") {
  const std::string path = source_path("tests/run/programs/thrust_calls.cu");
  const Run run = run_program({path});
  INFO(run.output.err);
  CHECK(run.output.out == read_source("tests/run/programs/thrust_calls.out"));
  CHECK(run.output.exit_code == 0);
  const std::vector<Hazard> hazards = hazards_in(run_program({path, "--", "overlap"}).report);
  REQUIRE_FALSE(hazards.empty());
  CHECK(hazards[0].kind == HazardKind::race);
}

TEST_CASE("each of several GPUs has its own memory, variables and streams", "[libraries]") {
  const std::string path = "tests/run/programs/two_gpus.cu";
  const Run run = run_program({source_path(path), "--gpus", "2"});
  INFO(run.output.err);
  CHECK(run.output.out == "21 21 1\n");
  CHECK(run.output.exit_code == 0);
  CHECK(run.report.results.at(0).device != run.report.results.at(1).device);
  check_marked_hazards(run_program({source_path(path), "--gpus", "2", "--", "mistakes"}), path,
                       {"failed_call", "race", "out_of_bounds"});
  CHECK(run_program({source_path(path), "--gpus", "0"}).output.exit_code == 2);
}

TEST_CASE("PTX from elsewhere is loaded and launched", "[libraries]") {
  const Run run = run_program({source_path("tests/run/programs/loaded_ptx.cpp")});
  INFO(run.output.err);
  CHECK(run.output.out == read_source("tests/run/programs/loaded_ptx.out"));
  CHECK(run.report.results.size() == 3);
  CHECK(run.output.exit_code == 0);
}

TEST_CASE("what is never reached does not stop a program", "[libraries]") {
  const Run run = run_text(R"(extern "C" { int cufftDestroy(int); int nvmlShutdown(); }
      __global__ void greet() { printf("ran"); }
      __global__ void parent() { greet<<<1, 1>>>(); }
      int main(int count, char**) { if (count > 1) cufftDestroy(nvmlShutdown()); greet<<<1, 1>>>(); cudaDeviceSynchronize(); })");
  INFO(run.output.err);
  CHECK(run.output.out == "ran");
  CHECK(run.output.exit_code == 0);
}
