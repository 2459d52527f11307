#include "support/lab/program.hpp"

#include "support/lab/paths.hpp"

namespace cudalab::test {

ProcessOutput cudalab(std::vector<std::string> arguments, std::vector<std::string> settings) {
  arguments.insert(arguments.begin(), program_path());
  settings.insert(settings.begin(), "CUDALAB_DEVICE=sim");
  return run_process(arguments, settings);
}

}  // namespace cudalab::test
