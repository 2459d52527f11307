#include "support/lab/devices.hpp"

#include <algorithm>
#include <stdexcept>

#include "device/gpu/gpu.hpp"
#include "device/model/models.hpp"
#include "device/sim/simulator.hpp"

namespace cudalab::test {

std::unique_ptr<Device> simulator(std::string_view model) { return open_simulator(find_model(model), {.full = true}); }

Device* gpu() {
  static const std::unique_ptr<Device> device = count_gpus().count > 0 ? open_gpu(0) : nullptr;
  return device.get();
}

Report run(Device& device, const Experiment& experiment, const Request& request, RunOptions options) {
  if (!options.stopping.samples) options.stopping.samples = 1;
  return run_experiment(device, experiment, request, options);
}

const Result& row(const Report& report, std::string_view variant) {
  const auto found = std::ranges::find(report.results, variant, &Result::variant);
  if (found == report.results.end()) throw std::runtime_error("no row of " + std::string(variant));
  return *found;
}

void check_all_passed(const Report& report, const std::vector<std::string>& may_skip) {
  CHECK(report.complete);
  CHECK(std::ranges::count(report.results, Status::passed, &Result::status) > 0);
  for (const Result& result : report.results) {
    const auto in_reason = [&](const std::string& words) { return result.reason.find(words) != std::string::npos; };
    const bool excused = (result.baseline && result.device == "sim") || std::ranges::any_of(may_skip, in_reason);
    if (result.status != Status::failed && result.status != Status::passed && excused) continue;
    INFO(result.variant << " with " << to_string(result.params) << ": " << result.reason);
    CHECK(result.status == Status::passed);
  }
}

}  // namespace cudalab::test
