// Running the executable as a user would.
#pragma once

#include <string>
#include <vector>

#include "core/process.hpp"

namespace cudalab::test {

// On the simulator, unless the arguments or `settings` name another device.
ProcessOutput cudalab(std::vector<std::string> arguments, std::vector<std::string> settings = {});

}  // namespace cudalab::test
