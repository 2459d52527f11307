// Reading and writing whole files. Failures are usage Errors that name the file and the cause.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cudalab {

std::string read_file(const std::string& path, std::int64_t max_bytes);

// Throws now if write_file(path) is bound to fail later, so that a long run is not wasted.
void check_writable(const std::string& path);

// Writes the file whole or not at all, and creates missing folders.
void write_file(const std::string& path, std::string_view content);

// An environment variable; one that is set but empty is an empty string.
std::optional<std::string> environment(const char* name);

// A private folder that is removed, with all that is in it, along with its owner.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const;

 private:
  std::string path_;
};

}  // namespace cudalab
