#include "core/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <map>
#include <system_error>
#include <thread>

#include "core/files.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

constexpr std::int64_t max_output_bytes = 256 * mib;

pid_t spawn(std::vector<std::string> command, std::vector<std::string> variables, const std::string& folder,
            const TemporaryFolder& outputs) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, outputs.file("out").c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&files, STDERR_FILENO, outputs.file("err").c_str(), O_WRONLY | O_CREAT, 0600);
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&files, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  pid_t child = 0;
  const int cause = posix_spawnp(&child, command.at(0).c_str(), &files, &attributes, null_terminated(command).data(),
                                 null_terminated(variables).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (cause != 0) {
    throw Error(ExitCode::unavailable,
                textf("cannot run {}: {}.", in_quotes(command[0]), std::generic_category().message(cause)));
  }
  return child;
}

}  // namespace

std::vector<std::string> environment_with(const std::vector<std::string>& settings) {
  std::map<std::string, std::string> by_name;
  const auto add = [&](const std::string& entry) { by_name[entry.substr(0, entry.find('='))] = entry; };
  for (char* const* entry = environ; *entry != nullptr; ++entry) add(*entry);
  for (const std::string& entry : settings) add(entry);

  std::vector<std::string> entries;
  entries.reserve(by_name.size());
  for (const auto& [name, entry] : by_name) entries.push_back(entry);
  return entries;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings) pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

ProcessOutput run_process(const std::vector<std::string>& command, const std::vector<std::string>& settings,
                          const std::string& folder) {
  const TemporaryFolder outputs;
  const pid_t child = spawn(command, environment_with(settings), folder, outputs);

  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    if (interrupt_requested()) kill(-child, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  throw_if_interrupted();
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(outputs.file("out"), max_output_bytes),
          .err = read_file(outputs.file("err"), max_output_bytes)};
}

std::optional<std::string> find_on_path(const std::string& name) {
  for (const std::string& folder : split(environment("PATH").value_or(""), ':')) {
    std::string path = textf("{}/{}", folder, name);
    struct stat about{};
    const bool is_file = !folder.empty() && stat(path.c_str(), &about) == 0 && S_ISREG(about.st_mode);
    if (is_file && access(path.c_str(), X_OK) == 0) return path;
  }
  return std::nullopt;
}

}  // namespace cudalab
