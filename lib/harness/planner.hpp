// What a variant has at hand while it draws up its plan.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "device/interface/owners.hpp"
#include "harness/plan.hpp"
#include "harness/problem.hpp"

namespace cudalab {

class Workspace;

// It outlives the plan. Variants plan one at a time, except that another goes on while this one compiles.
class Planner {
 public:
  // Shared by the planners that work at the same time. Only a Planner takes it or gives it up.
  class Turn {
    friend Planner;
    std::mutex mutex_;
  };

  Planner(Workspace& workspace, Params params);

  // Calls a variant's planning function with this planner, once it is this planner's turn.
  Plan draw_up(const std::function<Plan(Planner&)>& plan, Turn& turn);

  [[nodiscard]] Workspace& workspace() const { return *workspace_; }
  [[nodiscard]] Device& device() const;
  [[nodiscard]] const DeviceSpec& spec() const { return device().spec(); }
  [[nodiscard]] const Problem& problem() const;
  [[nodiscard]] const Params& params() const { return params_; }

  // The value of a numeric flag.
  [[nodiscard]] std::int64_t count(std::string_view name) const { return params_[name].integer(); }

  // The value of a flag that has no default: the user's, or else `choice`, which the row then reports.
  std::int64_t choose(std::string_view name, std::int64_t choice);

  // The same for a value that is settled already.
  void report(std::string_view name, Value choice);

  // One of the problem's inputs, or its output.
  [[nodiscard]] Address array(std::string_view name) const;

  // Memory of the variant's own. Nothing has written it.
  Address scratch(std::int64_t bytes, MemoryKind kind = MemoryKind::device);

  // Compiles an embedded file, such as "matmul/tiled.cu", for this device.
  Kernel kernel(std::string_view source, std::string_view name, const Constants& constants = {});

  // The same for a module that is built in some other way. `build` must not touch the device or the planner.
  std::shared_ptr<const Module> module(const std::function<std::shared_ptr<const Module>()>& build);

  // Each throws Skip, with a reason that names `what`.
  void require_gpu(std::string_view what) const;
  void require_architecture(int oldest, std::string_view what) const;

  [[nodiscard]] const Fields& choices() const { return choices_; }
  [[nodiscard]] const std::vector<std::shared_ptr<const Module>>& modules() const { return modules_; }

 private:
  Workspace* workspace_;
  Params params_;
  std::unique_lock<std::mutex>* turn_ = nullptr;  // during draw_up
  Fields choices_;
  std::vector<Buffer> scratch_;
  std::vector<std::shared_ptr<const Module>> modules_;
};

}  // namespace cudalab
