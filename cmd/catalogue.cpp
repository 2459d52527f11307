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
  commands.push_back(occupancy_command());
  commands.push_back(warps_command());
  commands.push_back(coalesce_command());
  commands.push_back(banks_command());
  commands.push_back(transpose_command());
  commands.push_back(divergence_command());
  commands.push_back(schedule_command());
  commands.push_back(latency_command());
  commands.push_back(throughput_command());

  // Group::host

  // Group::own_code

  // Group::results

  return commands;
}

}  // namespace cudalab
