#include "harness/plan.hpp"

namespace cudalab {

void issue(Device& device, const std::vector<Step>& steps, Stream stream) {
  for (const Step& step : steps) {
    if (const auto* launch = std::get_if<Launch>(&step)) {
      device.launch(*launch, stream);
    } else if (const auto* fill = std::get_if<Fill>(&step)) {
      device.fill(fill->to, fill->value, fill->bytes, stream);
    } else if (const auto* copy = std::get_if<Copy>(&step)) {
      device.copy(copy->to, copy->from, copy->bytes, stream);
    } else {
      std::get<Call>(step).issue(stream);
    }
  }
}

std::vector<const Launch*> launches_in(const std::vector<Step>& steps) {
  std::vector<const Launch*> launches;
  for (const Step& step : steps) {
    if (const auto* launch = std::get_if<Launch>(&step)) launches.push_back(launch);
    if (const auto* call = std::get_if<Call>(&step)) {
      for (const Launch& declared : call->launches) launches.push_back(&declared);
    }
  }
  return launches;
}

}  // namespace cudalab
