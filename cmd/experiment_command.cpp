#include "cmd/experiment_command.hpp"

#include <algorithm>

#include "cmd/after_fault.hpp"
#include "cmd/devices.hpp"
#include "cmd/kernel_options.hpp"
#include "cmd/output.hpp"
#include "cmd/progress.hpp"
#include "cmd/show.hpp"
#include "core/text.hpp"
#include "device/gpu/gpu.hpp"
#include "device/sim/simulator.hpp"
#include "harness/best_rows.hpp"
#include "harness/predictions.hpp"
#include "harness/run.hpp"
#include "user/kernel/user_kernel.hpp"

namespace cudalab {
namespace {

constexpr std::int64_t max_samples = 1'000'000;

std::vector<Option> common_options(const Experiment& experiment) {
  const Option print{
      .name = "--print", .help = "Also print the values that each variant computed, up to 4,096", .heading = "Output"};
  return ladder_options(experiment) + kernel_options(experiment) + stopping_options() + device_options() +
         output_options() + std::vector{print} + simulator_options();
}

std::vector<std::string> init_words(const Experiment& experiment) {
  std::vector<std::string> words(experiment.inits.size());
  std::ranges::transform(experiment.inits, words.begin(),
                         [](Init init) { return init_names.at(static_cast<std::size_t>(init)); });
  return words;
}

Init parse_init(const Experiment& experiment, const std::string& word) {
  const std::vector<std::string> words = init_words(experiment);
  const auto found = std::ranges::find(words, lower_case(word));
  if (found != words.end()) return experiment.inits.at(found - words.begin());
  throw Error(ExitCode::usage,
              textf("--init {} is not a choice. Try {}.", in_quotes(word), join_in_prose(words, "or")));
}

// A list after --seed or --samples makes that option a flag of the sweep, and so a param of each row.
FlagTexts sweep_over_options(Arguments& arguments, Experiment& experiment) {
  FlagTexts texts;
  for (const Flag& flag :
       {Flag{.name = "seed", .bounds = {.min = 0}}, Flag{.name = "samples", .bounds = {.max = max_samples}}}) {
    const std::string text = arguments.value(option_name(flag.name)).value_or("");
    if (text.find_first_of(",:") == std::string::npos) continue;
    experiment.flags.push_back(flag);
    texts[flag.name] = text;
    arguments.options.erase(option_name(flag.name));
  }
  return texts;
}

// One run of one command, over all of its devices.
struct Invocation {
  const Experiment& experiment;
  const Arguments& arguments;
  const DeviceChoice& choice;
  const Sweep& sweep;

  [[nodiscard]] std::size_t device_count() const { return choice.model ? 1 : choice.gpus.size(); }

  [[nodiscard]] std::unique_ptr<Device> open(std::size_t at, SimulatorOptions options = {}) const {
    return choice.model ? open_model(*choice.model, std::move(options)) : open_gpu(choice.gpus[at]);
  }

  RunOutcome run(RunOptions options, Report& report) const {
    Progress progress;
    const std::int64_t rows = row_count(sweep);
    const SimulatorOptions simulator{
        .full = arguments.has("--full"),
        .fast = arguments.has("--fast"),
        .progress = [&](auto done, auto total) { progress.show_blocks(done, total); },
        .finish_budget = arguments.has("--kernel") && !arguments.has("--quick") ? work_to_finish : 0,
        .finish_only = arguments.values("--kernel"),
        .probe = probe_options(arguments),
        .will_sample = [](const std::string& text) { tell(text); },
        .note = [&](const std::string& text) { report.notes.push_back(text); }};
    RunOutcome all;
    for (std::size_t at = 0; at < device_count() && !all.stopped_by; ++at) {
      options.progress = [&](std::int64_t done, const std::string& doing) {
        progress.show_rows(static_cast<std::int64_t>(at) * rows + done,
                           static_cast<std::int64_t>(device_count()) * rows, doing);
      };
      try {
        const RunOutcome outcome = run_sweep(*open(at, simulator), experiment, sweep, options, report);
        all = {outcome.stopped_by, all.first_skip ? all.first_skip : outcome.first_skip,
               all.launched || outcome.launched};
      } catch (const Error& error) {
        all.stopped_by = error;
        report.complete = false;
      }
    }
    return all;
  }

  // A GPU's rows get their explanations from the same sweep on a model of it.
  void explain_measured_rows(const RunOptions& options, Report& report) const {
    for (const int index : choice.gpus) {
      DeviceSpec model = query_gpu(index);
      model.simulated = true;
      Report simulated = start_report(experiment);
      try {
        run_sweep(*open_model(model), experiment, sweep, options, simulated);
      } catch (const Error& error) {
        report.notes.push_back(textf("The rows are not explained: {}", error.what()));
      }
      adopt_predictions(simulated, model.id, report);
    }
  }
};

ExitCode run_ladder(const ExperimentCommand& definition, Arguments arguments) {
  Experiment experiment = definition.experiment;
  if (definition.adapt) definition.adapt(arguments, experiment);
  add_users_kernels(arguments, experiment);
  if (arguments.has("--show")) require_plain_output(arguments, "--show");
  if (arguments.has("--list")) {
    require_plain_output(arguments, "--list");
    print(stdout, list_ladder(experiment));
    return ExitCode::ok;
  }

  // Bad input is refused before the driver is woken.
  const Output output(arguments);
  const FlagTexts swept = sweep_over_options(arguments, experiment);
  const RunOptions options = run_options(experiment, arguments);
  Request request = request_of(experiment, arguments);
  request.flags.insert(swept.begin(), swept.end());
  const auto listing =
      arguments.has("--show") ? std::optional(parse_listing(arguments.value("--show").value_or(""))) : std::nullopt;
  Sweep sweep = expand(experiment, request, false);

  const DeviceChoice choice = choose_devices(arguments, listing ? "" : experiment.needs_gpu);
  if (choice.model) sweep = expand(experiment, request, true);
  const std::vector<Result> failed_earlier = take_failed_rows(sweep);
  const Invocation invocation{experiment, arguments, choice, sweep};
  if (listing) {
    print(stdout, show_code(experiment, compile_sweep(*invocation.open(0), experiment, sweep), *listing));
    return ExitCode::ok;
  }

  Report report = start_report(experiment);
  const RunOutcome outcome = invocation.run(options, report);
  const bool interrupted = outcome.stopped_by && outcome.stopped_by->code() == ExitCode::interrupted;
  put_back(failed_earlier, report);
  if (outcome.stopped_by && !interrupted && !choice.model && arguments.has("--kernel"))
    start_again_without_failed_rows(report, failed_earlier.size(), arguments.words);
  if (!outcome.launched && failed_earlier.empty() && !interrupted) {
    const Error no_rows(ExitCode::usage, "no variant applies to this request. Try --list.");
    throw Error(outcome.stopped_by.value_or(outcome.first_skip.value_or(no_rows)));
  }

  if (arguments.has("--explain") && !outcome.stopped_by && experiment.needs_gpu.empty())
    invocation.explain_measured_rows(options, report);
  if (experiment.explain && !options.profile) experiment.explain(report);
  if (experiment.show_launches) name_best_rows(report);
  output.deliver(report);
  if (definition.finish) definition.finish(arguments, report);
  if (outcome.stopped_by) throw Error(*outcome.stopped_by);
  user::require_some_to_compile(report);
  return exit_code_of(report);
}

std::string with_default(const Flag& flag) {
  if (!flag.follows.empty()) return textf("{} (default: the same as {})", flag.help, option_name(flag.follows));
  if (flag.preset.empty()) return flag.help;
  if (flag.simulated_preset.empty()) return textf("{} (default: {})", flag.help, flag.preset);
  return textf("{} (default: {}; on the simulator: {})", flag.help, flag.preset, flag.simulated_preset);
}

}  // namespace

std::vector<Option> ladder_options(const Experiment& experiment) {
  std::vector<std::string> names;
  names.reserve(experiment.ladder.size());
  for (const Variant& variant : experiment.ladder) names.push_back(variant.name);
  const std::string ladder = "Ladder";
  const std::string measuring = "Measuring";
  return {
      {"--variant", "A,B", "Run only the variants with these names; --list shows them", {}, names, ladder, true},
      {"--list", {}, "List the variants, each with its idea", {}, {}, ladder},
      {"--no-baseline", {}, "Do not run the baseline, the row that the others are compared with", {}, {}, ladder},
      {"--show",
       "WHAT",
       "Run nothing, and print the kernel's source, its ptx (assembly) or its sass (machine code)",
       {},
       {"source", "ptx", "sass"},
       ladder},
      {"--init",
       "KIND",
       textf("Input values: {} (default: random)", join_in_prose(init_words(experiment), "or")),
       {},
       init_words(experiment),
       measuring},
      {"--seed", "N", "Seed of the random inputs (default: 1)", {}, {}, measuring},
      {"--warm", {}, "Leave the data in the L2 cache between timed runs; it is normally flushed", {}, {}, measuring},
      {"--profile",
       {},
       "Launch each variant once, without checking or timing it, for ncu and compute-sanitizer",
       {},
       {},
       measuring},
  };
}

RunOptions run_options(const Experiment& experiment, const Arguments& arguments) {
  RunOptions options{
      .warm = arguments.has("--warm"), .profile = arguments.has("--profile"), .print = arguments.has("--print")};
  if (const auto text = arguments.value("--init")) options.init = parse_init(experiment, *text);
  if (const auto text = arguments.value("--seed")) options.seed = parse_count("--seed", *text, {.min = 0});
  options.stopping = stopping_rule(arguments);
  return options;
}

Request request_of(const Experiment& experiment, const Arguments& arguments) {
  Request request{.flags = flag_texts(experiment.flags, arguments), .baseline = !arguments.has("--no-baseline")};
  for (const std::string& list : arguments.values("--variant")) {
    for (const std::string& name : split(list, ',')) request.variants.push_back(lower_case(trim(name)));
  }
  return request;
}

Command to_command(ExperimentCommand definition) {
  Command command{.name = definition.experiment.name,
                  .group = definition.group,
                  .summary = definition.summary,
                  .examples = definition.examples,
                  .options = flag_options(definition.experiment.flags) + definition.options +
                             common_options(definition.experiment)};
  command.run = [definition = std::move(definition)](const Arguments& arguments) {
    return run_ladder(definition, arguments);
  };
  return command;
}

std::vector<Option> stopping_options() {
  return {
      {"--samples", "N", "Time each row this many times (default: until its time is steady)", {}, {}, "Measuring"},
      {"--max-time", "S", "Spend at most this many seconds on timing each row (default: 0.25)", {}, {}, "Measuring"}};
}

StoppingRule stopping_rule(const Arguments& arguments) {
  StoppingRule rule;
  if (const auto text = arguments.value("--samples"))
    rule.samples = parse_count("--samples", *text, {.max = max_samples});
  if (const auto text = arguments.value("--max-time")) rule.max_seconds = parse_positive_real("--max-time", *text);
  return rule;
}

std::vector<Option> flag_options(const std::vector<Flag>& flags) {
  std::vector<Option> options;
  for (const Flag& flag : flags) {
    const std::string value = flag.is_switch ? "" : (flag.shape ? "SHAPE" : "N");
    options.push_back({.name = option_name(flag.name),
                       .value = flag.words.empty() ? value : join(flag.words, "|"),
                       .help = with_default(flag),
                       .words = flag.words,
                       .sweeps = !flag.is_switch});
  }
  return options;
}

std::map<std::string, std::string> flag_texts(const std::vector<Flag>& flags, const Arguments& arguments) {
  std::map<std::string, std::string> texts;
  for (const Flag& flag : flags) {
    const std::string option = option_name(flag.name);
    if (arguments.has(option)) texts[flag.name] = arguments.value(option).value_or("");
  }
  return texts;
}

}  // namespace cudalab
