// From the words after a subcommand's name to its Arguments.
#pragma once

#include <span>
#include <string>

#include "cmd/command.hpp"

namespace cudalab {

// `words` starts with the command's name. Every command also takes --help. Throws a usage Error.
Arguments parse_arguments(const Command& command, std::span<const std::string> words);

}  // namespace cudalab
