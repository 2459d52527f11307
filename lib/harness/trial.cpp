#include "harness/trial.hpp"

#include <nvtx3/nvToolsExt.h>

#include <algorithm>

#include "core/text.hpp"
#include "harness/predictions.hpp"
#include "harness/row_failure.hpp"
#include "harness/untimed_run.hpp"

namespace cudalab {

Result blank_result(const Row& row, const DeviceSpec& spec, const RunOptions& options) {
  const Value cache = spec.simulated || options.profile ? Value() : Value(options.warm ? "warm" : "cold");
  return {.device = spec.id,
          .variant = row.variant->name,
          .baseline = row.variant->role == Role::baseline,
          .params = row.params,
          .conditions = {{"init", init_names.at(static_cast<std::size_t>(options.init))},
                         {"seed", options.seed},
                         {"cache", cache}},
          .mark = row.variant->mark};
}

Trial::Trial(const Row& row, Workspace& workspace, const RunOptions& options)
    : row_(&row),
      workspace_(&workspace),
      options_(&options),
      planner_(workspace, row.params),
      result_(blank_result(row, workspace.device().spec(), options)) {}

void Trial::settle(Status status, std::string reason) {
  result_.status = status;
  result_.reason = std::move(reason);
  finished_ = true;
}

// A row that ends here was not checked for stores to the inputs, and the next must not pay for one.
void Trial::abandon(Status status, std::string reason) {
  if (has_run_) workspace_->distrust_inputs();
  settle(status, std::move(reason));
}

void Trial::guarded(const std::function<void()>& work) {
  try {
    work();
  } catch (const Skip& skip) {
    skip_ = skip;
    abandon(Status::skipped, skip.what());
  } catch (const RowFailure& failure) {
    abandon(Status::failed, failure.what());
  } catch (const DeviceFault& fault) {
    abandon(Status::failed, fault.what());
    // A GPU is of no more use, but the simulator is, and one user's kernel need not cost another its row.
    if (!planner_.spec().simulated || row_->variant->role != Role::always) throw;
  }
}

void Trial::plan(Planner::Turn& turn) {
  guarded([&] {
    const Variant& variant = *row_->variant;
    if (const std::string misfit = variant.misfit ? variant.misfit(row_->params) : ""; !misfit.empty())
      throw Skip(misfit);
    plan_ = planner_.draw_up(variant.plan, turn);
    for (const auto* steps : {&plan_.before, &plan_.steps, &plan_.after}) {
      for (const Launch* launch : launches_in(*steps)) check_launch(planner_.spec(), *launch);
    }
    for (const Launch* launch : launches_in(plan_.steps))
      result_.launches.push_back(describe(planner_.spec(), *launch));
    if (!result_.launches.empty() && std::ranges::none_of(result_.launches, &LaunchRecord::main))
      result_.launches.front().main = true;
  });
  result_.tuning = planner_.choices();
  PredictedClock* clock = workspace_->device().predicted_clock();
  if (clock == nullptr || finished_ || !options_->predict) return;
  for (const auto& module : planner_.modules()) clock->prepare(module);
}

void Trial::run(Init init, bool timed) {
  Device& device = workspace_->device();
  workspace_->fill_inputs(init, options_->seed);
  workspace_->poison();
  has_run_ = true;
  if (timed) {
    timer_.time_checked_run(device, plan_, !options_->warm);
  } else if (options_->predict && !predicted_) {
    predicted_ = run_untimed(device, plan_, result_, options_->warm ? Predict::warm : Predict::cold);
  } else {
    run_untimed(device, plan_, result_);
  }
  issue(device, plan_.after, {});
  device.synchronize();
}

Evidence Trial::check_last_run(Verifier& verifier) {
  const Problem& problem = workspace_->problem();
  Evidence evidence{.on_integers = workspace_->init() == Init::integers};
  if (!result_.hazards.empty()) evidence.faults.push_back(to_string(result_.hazards.front()));
  if (auto store = workspace_->find_stray_store()) evidence.faults.push_back(std::move(*store));
  if (plan_.solves_problem) {
    const bool exact = evidence.on_integers && problem.exact_on_integers;
    evidence.outputs = verifier.verify(plan_.reference ? *plan_.reference : problem.reference,
                                       exact ? Tolerance{} : plan_.tolerance.value_or(problem.tolerance));
  }
  if (plan_.check && evidence.outputs.wrong == 0 && !sampled()) {
    if (std::string fault = plan_.check(); !fault.empty()) evidence.faults.push_back(std::move(fault));
  }
  return evidence;
}

void Trial::settle_by(const Evidence& evidence, const Verifier& verifier) {
  const Problem& problem = workspace_->problem();
  if (plan_.solves_problem) {
    result_.metrics.set("error", evidence.outputs.error);
    result_.metrics.set("outputs_checked", evidence.outputs.checked);
    result_.metrics.set("outputs_wrong", evidence.outputs.wrong);
    if (!evidence.on_integers && problem.output.count == 1) result_.metrics.set("value", verifier.values(1).at(0));
    if (!evidence.on_integers && options_->print) result_.metrics.set("values", verifier.values(max_printed_values));
  }
  RowStatus judged = judge(evidence, *row_->variant, plan_, problem, result_);
  settle(judged.status, std::move(judged.reason));
}

bool Trial::sampled() const { return std::ranges::any_of(result_.launches, &LaunchRecord::sampled); }

// The run on integers is also the warm-up, so the second run can be timed.
void Trial::verify_on_gpu(Verifier& verifier, bool needs_time) {
  run(Init::integers, false);
  Evidence evidence = check_last_run(verifier);
  if (evidence.clean()) {
    run(options_->init, needs_time);
    evidence = check_last_run(verifier);
  }
  settle_by(evidence, verifier);
  timer_.keep_checked_run_if_enough(options_->stopping);
}

// The simulator needs no warm-up.
void Trial::verify_on_simulator(Verifier& verifier) {
  run(options_->init, false);
  settle_by(check_last_run(verifier), verifier);
}

void Trial::verify(Verifier& verifier, bool needs_time) {
  if (finished_) return;
  guarded([&] { planner_.spec().simulated ? verify_on_simulator(verifier) : verify_on_gpu(verifier, needs_time); });
}

// A launch that is too large to run whole is too large to run twice.
void Trial::verify_on_integers(Verifier& verifier) {
  const bool is_over = result_.status == Status::failed || result_.status == Status::skipped;
  if (!planner_.spec().simulated || is_over || sampled()) return;
  guarded([&] {
    const std::vector<LaunchRecord> counted_on_real_inputs = result_.launches;
    finished_ = false;  // should Ctrl-C come now
    run(Init::integers, false);
    if (const Evidence evidence = check_last_run(verifier); evidence.clean()) {
      result_.launches = counted_on_real_inputs;
    } else {
      settle_by(evidence, verifier);
    }
    finished_ = true;
  });
}

void Trial::profile() {
  if (finished_) return;
  guarded([&] {
    workspace_->fill_inputs(options_->init, options_->seed);
    workspace_->device().synchronize();
    nvtxRangePushA(row_->variant->name.c_str());
    run_untimed(workspace_->device(), plan_, result_);
    nvtxRangePop();
    if (result_.hazards.empty()) {
      settle(Status::unchecked, "--profile neither verifies nor times.");
    } else {
      settle(Status::failed, to_string(result_.hazards.front()));
    }
  });
}

bool Trial::timed() const {
  return timer_.started() && finished_ && (result_.status == Status::passed || result_.status == Status::unchecked);
}

bool Trial::wants_sample() const { return timed() && !timer_.satisfied(options_->stopping); }

bool Trial::may_sample() const { return timed() && !timer_.capped(options_->stopping); }

void Trial::sample() {
  guarded([&] { timer_.take_sample(workspace_->device(), plan_, !options_->warm); });
}

void Trial::verify_again(Verifier& verifier) {
  if (!plan_.users_code || !timed()) return;
  guarded([&] {
    workspace_->fill_inputs(Init::integers, options_->seed);
    workspace_->poison();
    timer_.run(workspace_->device(), plan_, !options_->warm);
    workspace_->device().synchronize();
    if (const Evidence evidence = check_last_run(verifier); !evidence.clean()) {
      settle_by(evidence, verifier);
      result_.reason.insert(0, "it was right at first, but after it had been timed: ");
    }
  });
}

Result Trial::conclude(Report& report) {
  if (timed()) timer_.add_time(result_);
  const UsefulWork work = plan_.work.value_or(workspace_->problem().work);
  if (plan_.solves_problem) add_rates(result_, work);
  if (predicted_ && (result_.status == Status::passed || result_.status == Status::unchecked)) {
    add_prediction(std::move(*predicted_), plan_.solves_problem ? &work : nullptr, result_, report);
  }
  if (result_.status == Status::skipped) {
    result_.launches.clear();
    result_.tuning = {};
    return result_;
  }
  try {
    if (result_.status != Status::failed && plan_.annotate && !options_->profile)
      plan_.annotate(result_, report.figures);
  } catch (const Error& error) {  // it may ask a device on which a later row has faulted
    settle(Status::unchecked, textf("its figures are incomplete: {}", error.what()));
  }
  if (planner_.spec().simulated) {
    for (const auto& module : planner_.modules()) report.sources.insert(module->files.begin(), module->files.end());
  }
  return result_;
}

CompiledRow Trial::compiled() const {
  CompiledRow row{.variant = row_->variant, .params = row_->params, .modules = planner_.modules(), .skip = skip_};
  for (const Launch* launch : launches_in(plan_.steps)) row.launches.push_back(*launch);
  return row;
}

}  // namespace cudalab
