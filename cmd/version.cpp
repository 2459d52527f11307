#include "cmd/version.hpp"

namespace cudalab {

std::string version() { return CUDALAB_VERSION; }

}  // namespace cudalab
