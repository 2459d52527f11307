// How a command, or one row of it, says that it cannot go on.
#pragma once

#include <stdexcept>
#include <string>

namespace cudalab {

enum class ExitCode {
  ok = 0,
  failure = 1,      // a wrong result, a fault, a hazard, a regression
  usage = 2,        // bad input, or a request that no kernel can launch
  unavailable = 3,  // the device, feature, driver, toolkit or memory is not there
  interrupted = 130,
};

// Ends the command. The message is one line: what was asked, the limit, and what to try.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

// Ends one row, which is reported as skipped. When no row is left, it ends the command with its code.
class Skip : public Error {
 public:
  explicit Skip(const std::string& reason, ExitCode code = ExitCode::usage) : Error(code, reason) {}
};

// A kernel faulted. CUDA refuses all further work in the process, so the sweep stops at this row.
class DeviceFault : public Error {
 public:
  explicit DeviceFault(const std::string& message) : Error(ExitCode::failure, message) {}
};

}  // namespace cudalab
