// What a simulator has in the place of a stopwatch.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "device/interface/device.hpp"
#include "report/model/figure.hpp"
#include "report/model/prediction.hpp"

namespace cudalab {

struct PredictedSample {
  struct OfKernel {
    std::string kernel;
    Prediction prediction;
  };
  std::optional<Prediction> whole;
  std::string why_none;            // a phrase that follows "because"
  std::vector<OfKernel> launches;  // in the order issued
  Timeline timeline;               // empty unless the work copies to or from the host
};

class PredictedClock {
 public:
  virtual ~PredictedClock() = default;

  // Runs `work` once, and predicts what Stopwatch::time would give for it.
  virtual PredictedSample predict(const std::function<void(Stream)>& work, Clock clock, bool flush_l2) = 0;

  // Does ahead of time what predicting the module's kernels will need. Any thread may call.
  virtual void prepare(const std::shared_ptr<const Module>& module) = 0;
};

}  // namespace cudalab
