// A Device that runs kernels' PTX on the CPU, a warp at a time.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "device/device.hpp"

namespace cudalab {

struct SimulatorOptions {
  bool full = false;  // run every block, however long that takes
  std::function<void(std::int64_t blocks_done, std::int64_t blocks_total)> progress;
};

// `model` comes from find_model.
std::unique_ptr<Device> open_simulator(DeviceSpec model, SimulatorOptions options = {});

}  // namespace cudalab
