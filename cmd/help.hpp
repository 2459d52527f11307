// The text of --help.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cmd/command.hpp"

namespace cudalab {

std::string_view group_title(Group group);

std::string general_help(const std::vector<Command>& commands);
std::string command_help(const Command& command);

// " Did you mean NAME?" for the name that `typed` is nearest to, or nothing when none is near.
std::string suggestion(const std::string& typed, const std::vector<std::string>& names);

}  // namespace cudalab
