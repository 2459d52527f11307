// The manual page, the command reference and the shells' completions, all made from the commands' definitions.
#pragma once

#include "cmd/command.hpp"

namespace cudalab {

std::string manual_page(const std::vector<Command>& commands);
std::string command_reference(const std::vector<Command>& commands);  // Markdown
std::string bash_completion(const std::vector<Command>& commands);
std::string zsh_completion(const std::vector<Command>& commands);

}  // namespace cudalab
