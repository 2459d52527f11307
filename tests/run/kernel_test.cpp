#include "core/files.hpp"
#include "core/text.hpp"
#include "report/render/render.hpp"
#include "report/render/saved/read.hpp"
#include "support/catch.hpp"
#include "support/lab/devices.hpp"
#include "support/lab/program.hpp"

using namespace cudalab;

namespace {

class Desk {
 public:
  ProcessOutput race(const std::string& source, std::vector<std::string> words,
                     const std::string& name = "mine.cu") const {
    write_file(folder.file(name), source);
    words.insert(words.end(), {"--kernel", folder.file(name), "--variant", name, "--no-baseline", "--format", "json"});
    return test::cudalab(words);
  }

  [[nodiscard]] std::vector<Result> rows(const std::string& source, const std::string& line) const {
    const ProcessOutput run = race(source, split(line, ' '));
    INFO(run.err << run.out);
    REQUIRE(run.exit_code == 0);
    return parse_report(run.out, "").results;
  }

  TemporaryFolder folder;
};

const std::string adds =
    "__global__ void add(const float* a, const float* b, float* c, int n) {\n"
    "  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) c[i] = a[i] + "
    "b[i];\n}\n";

}  // namespace

TEST_CASE("a variant's source works unchanged as a user's kernel, at another size", "[kernel]") {
  const auto [shown, raced] = GENERATE(table<std::string, std::string>({
      {"vecadd --variant vector", "vecadd --n 1001"},
      {"matmul --variant tiled --tile 8", "matmul --m 9 --n 33 --k 17"},
      {"matmul --variant warps", "matmul --n 130 --k 5"},
      {"stencil --variant dynamic", "stencil --n 500 --radius 9 --block 64"},
      {"reduce --variant atomic", "reduce --n 700 --op min --type f64"},
      {"transpose --variant tuned", "transpose --m 70 --n 200"},
      {"stencil --variant segments", "stencil --n 5000 --radius 130"},
      {"histogram --variant replicated", "histogram --n 5000 --bins 100 --type i32"},
      {"scan --variant tuned", "scan --n 5000 --exclusive"},
      {"softmax --variant online", "softmax --m 3 --n 700"},
  }));
  CAPTURE(shown);
  CHECK(Desk().rows(test::cudalab(split(shown + " --show source", ' ')).out, raced).at(0).status == Status::passed);
}

TEST_CASE("a block of BLOCK_ROWS rows covers a square tile, and an output cannot be const", "[kernel]") {
  std::string turns =
      "const int TILE_DIM = 32, BLOCK_ROWS = 8;\n"
      "__global__ void turn(const float* in, float* out, int m, int n) {\n"
      "  const int x = blockIdx.x * TILE_DIM + threadIdx.x, top = blockIdx.y * TILE_DIM;\n"
      "  for (int y = top + threadIdx.y; y < top + TILE_DIM; y += BLOCK_ROWS) ((float*)out)[x * m + y] = in[y * n + "
      "x];\n}\n";
  CHECK(Desk().rows(turns, "transpose --n 64 --no-edges").at(0).launches.at(0).grid == Shape{2, 2});
  replace_all(turns, "const float* in, float* out", "float* in, const float* out");
  CHECK(Desk().race(turns, {"transpose"}).exit_code == 2);
}

TEST_CASE("a kernel that is wrong in one block of many never passes", "[kernel]") {
  const std::string slowly =
      "__global__ void add(const float* a, const float* b, float* c, int n) {\n"
      "  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n"
      "  for (int again = 0; again < 200 && i < n; ++again) ((volatile float*)c)[i] = blockIdx.x == 100 ? 0 : a[i] + "
      "b[i];\n}\n";
  const ProcessOutput run = Desk().race(slowly, split("vecadd --n 2^20", ' '));
  CHECK(parse_report(run.out, "").results.at(0).status != Status::passed);
}

TEST_CASE("a kernel that is right only at square powers of two fails at a ragged size", "[kernel]") {
  const std::string faulty = R"(__global__ void mm(const float* a, const float* b, float* c, int m, int n, int k) {
        const int column = blockIdx.x * 16 + threadIdx.x, row = blockIdx.y * 16 + threadIdx.y;
        if (FAULT != 1 && (row >= m || column >= n)) return;
        float sum = 0;
        for (int i = 0; i < (FAULT == 2 ? k / 4 * 4 : k); ++i) sum += a[row * (FAULT == 3 ? n : k) + i] * b[i * n + column];
        c[row * n + column] = sum;
      })";
  const Desk desk;
  const ProcessOutput run = desk.race(faulty, split("matmul --n 32 -D FAULT=0:3", ' '));
  CHECK(run.exit_code == 1);
  const std::vector<Result> rows = parse_report(run.out, "").results;
  REQUIRE(rows.size() == 4);
  CHECK(rows[0].status == Status::passed);
  for (const Result& row : std::span(rows).subspan(1)) {
    CHECK(row.status == Status::failed);
    CHECK_THAT(row.reason, ContainsSubstring("m = 37, n = 67, k = 19"));
  }
  CHECK(desk.rows(faulty, "matmul --n 32 -D FAULT=3 --no-edges").at(0).status == Status::passed);
}

TEST_CASE("a grid typed as a number need not cover a larger size than was asked", "[kernel]") {
  const std::string once =
      "__global__ void add(const float* a, const float* b, float* c, int n) {\n"
      "  if (threadIdx.x < n) c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];\n}\n";
  CHECK(Desk().rows(once, "vecadd --n 100 --grid 1").at(0).status == Status::passed);
}

TEST_CASE("a list after -D sweeps constants, and the geometry follows them", "[kernel]") {
  const std::vector<Result> rows =
      Desk().rows(adds, "vecadd --n 1000 -D WIDTH=32,64 --block 2*WIDTH --grid ceil(n/bx) --smem 4*WIDTH");
  REQUIRE(rows.size() == 2);
  CHECK(rows[1].params["WIDTH"] == Value(64));
  CHECK(rows[1].launches.at(0).block == Shape{128});
  CHECK(rows[1].launches.at(0).grid == Shape{8});
  CHECK(rows[1].launches.at(0).shared_bytes == 256);
}

TEST_CASE("an ordinary file works, with headers, a template and a main", "[kernel]") {
  const Desk desk;
  write_file(desk.folder.file("sum.h"), "template <class T> __device__ T sum(T a, T b) { return a + b; }\n");
  const std::string source = R"(#include <cstdio>
      #include "sum.h"
      template <int STEP> __global__ void add(const float* a, const float* b, float* c, size_t n) {
        for (size_t i = threadIdx.x; i < n; i += STEP) c[i] = sum(a[i], b[i]);
      }
      int main() { add<1><<<1, 1>>>(nullptr, nullptr, nullptr, 0); std::puts("unused"); })";
  CHECK(desk.rows(source, "vecadd --n 100 --entry add<WIDTH> -D WIDTH=8 --grid 1 --block WIDTH").at(0).status ==
        Status::passed);
}

TEST_CASE("mistakes are shown in the user's own terms", "[kernel]") {
  const auto [source, words] = GENERATE(table<std::string, std::string>({
      {"\n\n__global__ void add() { oops; }", "mine.cu(3): error"},
      {"__global__ void add(double* a, double* b, double* c, int n) {}",
       "expected:  kernel(const float* a, const float* b, float* c, int n)"},
      {adds + "__global__ void other(float*, float*, float*, long) {}", "Choose with --entry"},
      {"int main() {}", "has no kernel"},
  }));
  const ProcessOutput run = Desk().race(source, {"vecadd", "--n", "10"});
  CHECK(run.exit_code == 2);
  CHECK_THAT(run.err, ContainsSubstring(words));
}

TEST_CASE("a hazard in a user's kernel has the file's name as it was typed", "[kernel]") {
  const std::string name = "мой \"file\" $(id) `id`.cu";
  const ProcessOutput run = Desk().race(
      "\xEF\xBB\xBF__global__ void add(float* a, float* b, float* c, int n) {\r\n  c[threadIdx.x] = 0;\r\n}",
      {"vecadd", "--n", "10"}, name);
  REQUIRE(run.exit_code == 1);
  const Hazard hazard = parse_report(run.out, "").results.at(0).hazards.at(0);
  CHECK(hazard.file.ends_with(name));
  CHECK(hazard.line == 2);
}

TEST_ON_BOTH_DEVICES("kernels that fault cost only their own rows", "[kernel][large]") {
  const Desk desk;
  std::string line = textf("vecadd --device {} --n 1000 --variant grid --format json", device.spec().id);
  for (const std::string name : {"wild.cu", "right.cu", "wilder.cu", "last.cu"}) {
    std::string source = adds;
    if (name.starts_with("wild")) replace_all(source, "c[i] =", "c[i + (1LL << 40)] =");
    write_file(desk.folder.file(name), source);
    line += " --kernel " + desk.folder.file(name);
  }
  const ProcessOutput run = test::cudalab(split(line, ' '));
  INFO(run.err);
  CHECK(run.exit_code == 1);
  const Report report = parse_report(run.out, "");
  CHECK(report.complete);
  CHECK(report.results.size() == 6);
  for (const char* name : {"wild.cu", "wilder.cu"}) CHECK(test::row(report, name).status == Status::failed);
  for (const char* name : {"grid", "right.cu", "last.cu"}) CHECK(test::row(report, name).status == Status::passed);
}

TEST_CASE("a command that starts again after a fault keeps the failed rows, and does not run them twice", "[kernel]") {
  const Desk desk;
  const std::vector<std::string> words{"vecadd",    "--n",  "100,200",  "--kernel", desk.folder.file("mine.cu"),
                                       "--variant", "grid", "--format", "json"};
  write_file(desk.folder.file("mine.cu"), adds);
  Report earlier = parse_report(test::cudalab(words).out, "");
  earlier.results = {test::row(earlier, "mine.cu")};
  earlier.results[0].status = Status::failed;
  write_file(desk.folder.file("failed.json"), render(earlier, Format::json, {}));

  const ProcessOutput run = test::cudalab(words, {"CUDALAB_FAILED_ROWS=" + desk.folder.file("failed.json")});
  CHECK(run.exit_code == 1);
  const std::vector<Result> rows = parse_report(run.out, "").results;
  REQUIRE(rows.size() == 6);
  CHECK((rows[1].variant == "mine.cu" && rows[1].status == Status::failed));
  CHECK((rows[4].variant == "mine.cu" && rows[4].status == Status::passed));
}

TEST_ON_GPU("a user's kernel is timed beside the baseline", "[kernel][large]") {
  const Desk desk;
  write_file(desk.folder.file("mine.cu"), adds);
  const Report report = test::report_of(
      textf("vecadd --device {} --n 1e6 --variant grid --kernel {}", device.spec().id, desk.folder.file("mine.cu")));
  CHECK(test::row(report, "mine.cu").metrics["vs_baseline"].number() > 0);
}
