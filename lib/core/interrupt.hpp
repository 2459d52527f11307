// Ctrl-C as a request to stop at the next safe point, so that finished rows are kept.
#pragma once

#include "core/error.hpp"

namespace cudalab {

class Interrupted : public Error {
 public:
  Interrupted() : Error(ExitCode::interrupted, "interrupted") {}
};

// From here on, SIGINT, SIGTERM and SIGHUP set a flag. Another one, a second or more later, ends the process at once.
// A closed pipe only fails the write, so that files are still saved and temporary ones removed.
void catch_interrupts();

bool interrupt_requested();

// Call this in every loop that can run for long.
void throw_if_interrupted();

}  // namespace cudalab
