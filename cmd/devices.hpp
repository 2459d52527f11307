// Choosing devices from --device, --model and CUDALAB_DEVICE.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "cmd/command.hpp"
#include "device/device.hpp"

namespace cudalab {

// --device and --model.
std::vector<Option> device_options();

// Either some GPUs or one model.
struct DeviceChoice {
  std::vector<int> gpus;
  std::optional<DeviceSpec> model;
};

// Where it falls back on the simulator, it says why in one line on stderr.
DeviceChoice choose_devices(const Arguments& arguments);

std::vector<DeviceSpec> specs_of(const DeviceChoice& choice);

}  // namespace cudalab
