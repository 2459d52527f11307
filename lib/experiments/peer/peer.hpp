// Copies between GPUs, with and without peer access. A row takes two devices, so this is not an Experiment.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/report.hpp"
#include "device/device.hpp"
#include "harness/experiment.hpp"
#include "harness/sampling.hpp"

namespace cudalab::peer {

struct Options {
  std::vector<std::int64_t> bytes;  // of one copy; each size gets its own rows
  StoppingRule stopping;
  std::vector<std::string> variants;  // empty for all
  std::int64_t seed = 1;
  bool warm = false;
  bool profile = false;  // make each copy once, and time none
};

// Each variant's name and idea. They have no plans.
Experiment outline();

// At most.
std::int64_t row_count(std::int64_t devices, const Options& options);

// Rows for each device alone, and for each ordered pair. After Ctrl-C or a fault, the report is marked incomplete.
Report measure(std::span<Device* const> devices, const Options& options);

}  // namespace cudalab::peer
