#include <cmath>

#include "core/text.hpp"
#include "run/run_program.hpp"
#include "support/lab/devices.hpp"

using namespace cudalab;
using namespace cudalab::test;

namespace {

const std::string programs = "tests/run/programs/";

void check_as_recorded(const std::string& name, const Device& device) {
  CHECK(check_prints_as_on_a_gpu(programs + name, programs + name, device).output.exit_code == 0);
}

void check_mistakes(const std::string& name, const std::set<std::string>& kinds) {
  const std::string path = programs + name + ".cu";
  check_marked_hazards(run_program({source_path(path), "--", "mistakes"}), path, kinds);
}

}  // namespace

TEST_ON_BOTH_DEVICES("textures and surfaces are addressed as on an H100", "[features]") {
  check_as_recorded("textures", device);
}

TEST_CASE("mistakes with textures and surfaces are found", "[features]") {
  check_mistakes("textures", {"uninitialized", "use_after_free", "misaligned", "out_of_bounds"});
}

TEST_CASE("filters round as an H100's do", "[features]") {
  const std::vector<std::string> found = split(run_program({source_path(programs + "filtering.cu")}).output.out, '\n');
  const std::vector<std::string> recorded = split(read_source(programs + "filtering.out"), '\n');
  REQUIRE(found.size() == recorded.size());
  for (std::size_t line = 0; line < found.size(); ++line) {
    const double allowed =
        found[line].starts_with("float") ? 0x1p-24 : (found[line].starts_with("s8") ? 1.01 / 32767 : 0);
    const std::vector<std::string> ours = split(found[line], ' ');
    const std::vector<std::string> theirs = split(recorded[line], ' ');
    REQUIRE(ours.size() == theirs.size());
    for (std::size_t at = 1; at < ours.size(); ++at) {
      CAPTURE(ours[0], at);
      CHECK(std::abs(std::stod(ours[at]) - std::stod(theirs[at])) <= allowed);
    }
  }
}

TEST_ON_BOTH_DEVICES("a kernel's children run before its tail launches", "[features]") {
  check_as_recorded("children", device);
}

TEST_CASE("a kernel's children are checked", "[features]") {
  check_mistakes("children", {"out_of_bounds", "failed_call"});
}

TEST_ON_BOTH_DEVICES("a program can use clusters, large tiles, tensor maps and each swizzle", "[features]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  check_as_recorded("hopper", device);
}

TEST_CASE("large tiles in a cluster, which hang an H100, are reported", "[features]") {
  check_mistakes("hopper", {"no_progress"});
}

TEST_ON_BOTH_DEVICES("the rarer instructions give an H100's results, bit for bit", "[features]") {
  SKIP_UNLESS(device.spec().architecture == 90, "not Hopper");
  check_as_recorded("rarer_forms", device);
}
