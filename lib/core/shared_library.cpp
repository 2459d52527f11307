#include "core/shared_library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"
#include "core/text.hpp"

namespace cudalab {

std::optional<SharedLibrary> SharedLibrary::open(const std::vector<std::string>& candidates) {
  for (const std::string& name : candidates) {
    if (void* handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL)) return SharedLibrary(handle, name);
  }
  return std::nullopt;
}

void* SharedLibrary::symbol(const char* name, bool required) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr && required) {
    throw Skip(textf("{} is too old: it has no {}.", name_, name), ExitCode::unavailable);
  }
  return address;
}

}  // namespace cudalab
