#include "run/run_program.hpp"

#include <filesystem>

#include "core/files.hpp"
#include "core/text.hpp"
#include "report/render/saved/read.hpp"

namespace cudalab::test {

Run run_program(std::vector<std::string> words, const std::string& device) {
  const TemporaryFolder folder;
  const TemporaryFolder scratch;
  words.insert(words.begin(), {"run", "--device", device, "-o", folder.file("report.json")});
  Run run{test::cudalab(words, {"TMPDIR=" + scratch.path()})};
  CHECK(std::filesystem::is_empty(scratch.path()));
  if (run.output.exit_code != 2) run.report = read_report(folder.file("report.json"));
  return run;
}

Run run_text(const std::string& source, std::vector<std::string> more) {
  const TemporaryFolder folder;
  write_file(folder.file("a b.cu"), "#include <stdio.h>\n#include <unistd.h>\n__global__ void idle() {}\n" + source);
  more.insert(more.begin(), folder.file("a b.cu"));
  return run_program(more);
}

Run check_prints_as_on_a_gpu(const std::string& program, const std::string& expected, const Device& device) {
  Run run = run_program({source_path(program + ".cu")}, device.spec().id);
  INFO(program << "\n" << run.output.err);
  CHECK(run.output.out == read_source(expected + ".out"));
  return run;
}

static std::vector<int> lines_marked(const std::string& path, const std::string& comment) {
  std::vector<int> numbers;
  for (int number = 1; const std::string& line : split(read_source(path), '\n')) {
    if (line.ends_with("// " + comment)) numbers.push_back(number);
    ++number;
  }
  REQUIRE(!numbers.empty());
  return numbers;
}

int line_marked(const std::string& path, const std::string& comment) { return lines_marked(path, comment).front(); }

std::vector<Hazard> hazards_in(const Report& report) {
  std::vector<Hazard> hazards;
  for (const Result& row : report.results) hazards.insert(hazards.end(), row.hazards.begin(), row.hazards.end());
  return hazards;
}

void check_marked_hazards(const Run& run, const std::string& path, const std::set<std::string>& kinds) {
  INFO(run.output.err);
  std::set<std::pair<std::string, int>> found;
  std::set<std::pair<std::string, int>> marked;
  for (const Hazard& hazard : hazards_in(run.report))
    found.emplace(hazard_names.at(static_cast<std::size_t>(hazard.kind)), hazard.line);
  for (const std::string& kind : kinds) {
    for (const int line : lines_marked(path, kind)) marked.emplace(kind, line);
  }
  CHECK(found == marked);
  CHECK(run.output.exit_code == 1);
}

}  // namespace cudalab::test
