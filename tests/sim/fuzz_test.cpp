#include <filesystem>

#include "core/files.hpp"
#include "core/units.hpp"
#include "support/catch.hpp"
#include "support/lab/fuzz_targets.hpp"
#include "support/lab/paths.hpp"

using namespace cudalab;

// Each target's folder has a valid seed, and the inputs with which a fuzzer has broken that parser.
TEST_CASE("the parsers take their seeds, and survive all that a fuzzer has found", "[fuzz]") {
  const std::string target = GENERATE("numbers", "expression", "ptx", "saved");
  const std::string folder = test::source_path("tests/data/fuzz/" + target);
  CHECK(test::feed(target, read_file(folder + "/seed", mib)));
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    CAPTURE(entry.path().string());
    CHECK_NOTHROW(test::feed(target, read_file(entry.path(), mib)));
  }
}
