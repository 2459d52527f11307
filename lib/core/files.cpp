#include "core/files.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

[[noreturn]] void fail(std::string_view action, const std::string& path, int cause) {
  throw Error(ExitCode::usage,
              textf("cannot {} {}: {}.", action, in_quotes(path), std::generic_category().message(cause)));
}

// The file that a link points to, so that saving replaces the file and keeps the link.
fs::path real_target(const std::string& path) {
  std::error_code problem;
  fs::path target = fs::weakly_canonical(fs::absolute(path, problem), problem);
  if (problem) fail("write", path, problem.value());
  return target;
}

bool put(std::FILE* file, std::string_view content) {
  return (content.empty() || std::fwrite(content.data(), content.size(), 1, file) == 1) && std::fflush(file) == 0;
}

}  // namespace

std::string read_file(const std::string& path, std::int64_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rbe"));
  if (!file) fail("read", path, errno);

  std::string content;
  std::array<char, 64 * kib> piece;  // NOLINT(cppcoreguidelines-pro-type-member-init): fread fills it
  while (std::feof(file.get()) == 0) {
    content.append(piece.data(), std::fread(piece.data(), 1, piece.size(), file.get()));
    if (std::ferror(file.get()) != 0) fail("read", path, errno);
    if (std::ssize(content) > max_bytes) {
      throw Error(ExitCode::usage, textf("{} is larger than the limit of {}.", in_quotes(path), bytes_text(max_bytes)));
    }
  }
  return content;
}

void check_writable(const std::string& path) {
  std::error_code ignored;
  if (path.empty()) fail("write", path, ENOENT);
  if (path.ends_with('/') || fs::is_directory(path, ignored)) fail("write", path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail("write", path, errno);
  if (fs::is_other(path, ignored)) return;

  fs::path folder = real_target(path).parent_path();
  while (!fs::exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();

  // Permissions do not tell all: root passes them in /proc too. So try it.
  std::string probe = folder / ".cudalab-XXXXXX";
  const int descriptor = mkstemp(probe.data());
  if (descriptor < 0) fail("write", path, errno);
  close(descriptor);
  unlink(probe.c_str());
}

void write_file(const std::string& path, std::string_view content) {
  std::error_code problem;
  if (fs::is_other(path, problem)) {  // a pipe or a device cannot be replaced
    const File file(std::fopen(path.c_str(), "wbe"));
    if (!file || !put(file.get(), content)) fail("write", path, errno);
    return;
  }

  const fs::path target = real_target(path);
  fs::create_directories(target.parent_path(), problem);
  if (problem) fail("write", path, problem.value());

  // Process numbers repeat across the hosts that share a folder, so the draft's name is random.
  const fs::path draft = target.parent_path() / textf(".cudalab-{:x}-{:x}", getpid(), std::random_device()());
  const File file(std::fopen(draft.c_str(), "wbxe"));
  if (!file) fail("write", path, errno);
  if (struct stat old{}; stat(target.c_str(), &old) == 0) fchmod(fileno(file.get()), old.st_mode & 0777U);
  if (!put(file.get(), content) || fsync(fileno(file.get())) != 0 || std::rename(draft.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    unlink(draft.c_str());
    fail("write", path, cause);
  }
}

std::optional<std::string> environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

TemporaryFolder::TemporaryFolder() {
  const std::string parent = environment("TMPDIR").value_or("");
  path_ = fs::absolute(parent.empty() ? "/tmp" : parent) / "cudalab-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) fail("create a folder in", fs::path(path_).parent_path(), errno);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string TemporaryFolder::file(std::string_view name) const { return textf("{}/{}", path_, name); }

}  // namespace cudalab
