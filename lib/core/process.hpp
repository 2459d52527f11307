// Running another program. No shell is involved, so arguments arrive exactly as given.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cudalab {

struct ProcessOutput {
  int exit_code = 0;  // 128 plus the signal's number, when one ended it
  std::string out;
  std::string err;
};

// Runs `command` in a process group of its own, with empty input, and waits for it. `settings` are
// NAME=value entries that override the environment. On Ctrl-C it kills the group and throws Interrupted.
// It starts in `folder`, when one is given.
ProcessOutput run_process(const std::vector<std::string>& command, const std::vector<std::string>& settings = {},
                          const std::string& folder = {});

// This process's variables, with later settings in place of earlier ones.
std::vector<std::string> environment_with(const std::vector<std::string>& settings);

// The array that exec takes. It points into `strings`.
std::vector<char*> null_terminated(std::vector<std::string>& strings);

// The first executable of that name on PATH.
std::optional<std::string> find_on_path(const std::string& name);

}  // namespace cudalab
