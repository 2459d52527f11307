// The list of subcommands. Each is defined in the file of its name.
#include "cmd/catalogue.hpp"

namespace cudalab {

std::vector<Command> all_commands() {
  std::vector<Command> commands;

  // Group::ladders
  commands.push_back(vecadd_command());
  commands.push_back(matmul_command());

  // Group::machine
  commands.push_back(devinfo_command());

  // Group::host

  // Group::own_code

  // Group::results

  return commands;
}

}  // namespace cudalab
