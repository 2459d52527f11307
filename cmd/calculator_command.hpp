// Subcommands that launch nothing, and work their answers out from a device's limits.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cmd/command.hpp"
#include "harness/sweep.hpp"

namespace cudalab {

struct CalculatorCommand {
  std::string name;
  std::string summary;
  std::vector<Example> examples;
  std::vector<Flag> flags;
  std::function<Report(const std::vector<DeviceSpec>&, const FlagTexts&)> calculate;
};

Command to_command(const CalculatorCommand& calculator);

}  // namespace cudalab
