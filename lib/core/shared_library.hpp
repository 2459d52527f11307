// Libraries opened on first use, so that cudalab starts quickly and works without them.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudalab {

// It is never closed: CUDA's libraries register exit handlers that must outlive every caller.
class SharedLibrary {
 public:
  // The first of `candidates` that loads.
  static std::optional<SharedLibrary> open(const std::vector<std::string>& candidates);

  // Null when the library has no such symbol.
  template <class Function>
  [[nodiscard]] Function* find(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, false));
  }

  // Throws Skip when the library has no such symbol.
  template <class Function>
  [[nodiscard]] Function* get(const char* name) const {
    return reinterpret_cast<Function*>(symbol(name, true));
  }

 private:
  SharedLibrary(void* handle, std::string name) : handle_(handle), name_(std::move(name)) {}
  [[nodiscard]] void* symbol(const char* name, bool required) const;

  void* handle_;
  std::string name_;
};

}  // namespace cudalab
