// How `cudalab bench` reaches the simulator on which a user's variants run: to put their arrays there, and to ask what
// a GPU's stopwatch would show for one.

#include <algorithm>

#include "core/text.hpp"
#include "device/interface/predicted_clock.hpp"
#include "predict/causes/verdict.hpp"
#include "user/program/standin/runtime.hpp"

namespace cudalab::standin {
namespace {

using Steps = std::vector<std::shared_ptr<sim::Step>>;

// The stopwatch holds the stream until all is queued, so the gaps in which the GPU would wait for the host are left
// out.
double busy_ms(Steps steps) {
  std::ranges::sort(steps, {}, &sim::Step::start_ms);
  double busy = 0;
  double end = 0;
  for (const auto& step : steps) {
    busy += std::max(0.0, step->end_ms - std::max(step->start_ms, end));
    end = std::max(end, step->end_ms);
  }
  return busy;
}

// It gives the whole time alone. The launches' own predictions are in the journal.
class VariantClock final : public PredictedClock {
 public:
  PredictedSample predict(const std::function<void(Stream)>& work, Clock /*clock*/, bool flush_l2) override {
    query("bench", [&](Runtime& state) { begin(state, flush_l2); });
    work({});
    query("bench", [&](Runtime& state) { end(state); });
    return std::exchange(sample_, {});
  }

  void prepare(const std::shared_ptr<const Module>& /*module*/) override {}

 private:
  void begin(Runtime& state, bool flush_l2) {
    state.predictor->start_sample(flush_l2);
    began_ms_ = state.checker.order.host_ms();
    steps_.clear();
    sample_ = {};
    state.queue.on_ran = [this](const sim::Work& work, const sim::Cost& /*cost*/) {
      steps_.push_back(work.step);
      for (const std::string library : {"cuBLAS", "cuRAND"}) {
        if (work.label.what.starts_with(lower_case(library)))
          sample_.why_none = library + "'s kernels are not simulated: the CPU works out their results";
      }
    };
  }

  // As on a GPU, a variant that waits for its own work is timed by the host's clock.
  void end(Runtime& state) {
    const bool waited = std::ranges::any_of(steps_, &sim::Step::finished);
    state.queue.wait(state.all_work());
    state.queue.on_ran = nullptr;
    const std::optional<Rates>& rates = state.predictor->rates();
    if (!rates) sample_.why_none = state.predictor->why_no_rates();
    if (!sample_.why_none.empty()) return;
    const double ms = waited ? state.checker.order.host_ms() - began_ms_ : busy_ms(steps_);
    const double pauses = static_cast<double>(waited ? 1 : steps_.size()) + 1;
    sample_.whole = predict::predicted_time(ms + pauses * rates->events_us / 2e3, Bottleneck::dram, *rates);
  }

  double began_ms_ = 0;
  Steps steps_;
  PredictedSample sample_;
};

}  // namespace
}  // namespace cudalab::standin

extern "C" cudalab::Device* cudalab_simulator() { return cudalab::standin::runtime().simulator.get(); }

extern "C" cudalab::PredictedClock* cudalab_variant_clock() {
  static cudalab::standin::VariantClock clock;
  return &clock;
}
