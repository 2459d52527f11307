// libFuzzer's entry point. CUDALAB_FUZZ names the target.

#include <cstdint>
#include <cstdlib>

#include "core/files.hpp"
#include "support/lab/fuzz_targets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const std::string target = cudalab::environment("CUDALAB_FUZZ").value_or("");
  cudalab::test::feed(target, {reinterpret_cast<const char*>(bytes), size});
  return 0;
}
