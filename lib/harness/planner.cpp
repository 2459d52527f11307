#include "harness/planner.hpp"

#include <algorithm>

#include "compile/nvrtc/compiler.hpp"
#include "core/error.hpp"
#include "core/on_exit.hpp"
#include "core/text.hpp"
#include "harness/workspace.hpp"

namespace cudalab {

Planner::Planner(Workspace& workspace, Params params) : workspace_(&workspace), params_(std::move(params)) {}

Plan Planner::draw_up(const std::function<Plan(Planner&)>& plan, Turn& turn) {
  std::unique_lock lock(turn.mutex_);
  turn_ = &lock;
  const OnExit forget([&] { turn_ = nullptr; });
  return plan(*this);
}

Device& Planner::device() const { return workspace_->device(); }
const Problem& Planner::problem() const { return workspace_->problem(); }
Address Planner::array(std::string_view name) const { return workspace_->address(name); }

std::int64_t Planner::choose(std::string_view name, std::int64_t choice) {
  report(name, choice);
  return params_[name].is_null() ? choice : count(name);
}

void Planner::report(std::string_view name, Value choice) {
  if (params_[name].is_null()) choices_.set(name, std::move(choice));
}

Address Planner::scratch(std::int64_t bytes, MemoryKind kind) {
  return scratch_.emplace_back(device(), bytes, kind).address();
}

Kernel Planner::kernel(std::string_view source, std::string_view name, const Constants& constants) {
  const int architecture = spec().architecture;
  return {module([&] { return compile(embedded_source(source), constants, architecture); }), name};
}

std::shared_ptr<const Module> Planner::module(const std::function<std::shared_ptr<const Module>()>& build) {
  if (turn_ != nullptr) turn_->unlock();
  const OnExit take_turn_again([&] {
    if (turn_ != nullptr) turn_->lock();
  });
  auto built = build();
  if (std::find(modules_.begin(), modules_.end(), built) == modules_.end()) modules_.push_back(built);
  return built;
}

void Planner::require_gpu(std::string_view what) const {
  if (spec().simulated) throw Skip(textf("{} runs only on a GPU.", what), ExitCode::unavailable);
}

void Planner::require_architecture(int oldest, std::string_view what) const {
  if (spec().architecture >= oldest) return;
  throw Skip(textf("{} needs compute capability {}.{} or newer; this device has {}.", what, oldest / 10, oldest % 10,
                   spec().compute_capability()),
             ExitCode::unavailable);
}

}  // namespace cudalab
