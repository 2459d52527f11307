#pragma once

#include <string>

namespace cudalab {

// "0.1.0", from the project's CMakeLists.txt.
std::string version();

}  // namespace cudalab
