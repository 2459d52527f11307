// Devices for tests, and running an experiment on one.
#pragma once

#include <memory>
#include <string_view>

#include "harness/run.hpp"
#include "support/catch.hpp"

namespace cudalab::test {

// A fresh simulator that runs every block.
std::unique_ptr<Device> simulator(std::string_view model = "h100");

// GPU 0, or null when there is none.
Device* gpu();

// Runs the request with one sample a row.
Report run(Device& device, const Experiment& experiment, const Request& request, RunOptions options = {});

// The first row of that variant. Throws when there is none.
const Result& row(const Report& report, std::string_view variant);

// Checks that some row passed, and that so did every other, bar those that were skipped or left unchecked for a
// reason that `may_skip` names. A baseline may always be skipped on the simulator.
void check_all_passed(const Report& report, const std::vector<std::string>& may_skip = {});

}  // namespace cudalab::test

// Two test cases with one body, which is given `device`. The one tagged [gpu] is skipped where there is no GPU.
#define TEST_ON_BOTH_DEVICES(name, tags) CUDALAB_ON_BOTH(name, tags, INTERNAL_CATCH_UNIQUE_NAME(on_both_devices))
#define CUDALAB_ON_BOTH(name, tags, body)                                             \
  static void body(cudalab::Device& device);                                          \
  TEST_CASE(name " (simulator)", tags "[sim]") { body(*cudalab::test::simulator()); } \
  CUDALAB_ON_GPU(name " (GPU)", tags, body)

// A test case that is given GPU 0 as `device`.
#define TEST_ON_GPU(name, tags) CUDALAB_ON_GPU(name, tags, INTERNAL_CATCH_UNIQUE_NAME(on_gpu))
#define CUDALAB_ON_GPU(name, tags, body)                    \
  static void body(cudalab::Device& device);                \
  TEST_CASE(name, tags "[gpu]") {                           \
    SKIP_UNLESS(cudalab::test::gpu() != nullptr, "no GPU"); \
    body(*cudalab::test::gpu());                            \
  }                                                         \
  static void body(cudalab::Device& device)
