#include "user/kernel/user_kernel.hpp"

#include <unistd.h>

#include <algorithm>

#include "compile/nvcc/nvcc_build.hpp"
#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "harness/row_failure.hpp"
#include "harness/sweep.hpp"
#include "user/kernel/kernel_file.hpp"

namespace cudalab::user {
namespace {

constexpr std::int64_t scratch_bytes_per_block = 16;  // for a kernel that asks for it, and for 16 blocks more

// One combination of the lists.
struct Setting {
  Geometry geometry;
  std::vector<Define> defines;
  Params params;
};

void cross(std::vector<Setting>& settings, const std::string& name, const std::vector<std::string>& values,
           const std::function<void(Setting&, const std::string&)>& apply) {
  if (saturating_product(std::ssize(settings), std::ssize(values)) > max_sweep_rows) {
    throw Error(ExitCode::usage,
                textf("this sweep has more than {} rows. Try fewer values.", with_commas(max_sweep_rows)));
  }
  for (const Setting& earlier : std::exchange(settings, {})) {
    for (const std::string& value : values) {
      Setting& setting = settings.emplace_back(earlier);
      setting.params.set(name, typed_value(value));
      apply(setting, value);
    }
  }
}

std::vector<Setting> settings_of(const UserKernel& user_kernel) {
  std::vector<Setting> settings(1);
  for (const std::string& text : user_kernel.defines) {
    const Define define = parse_define(text);
    cross(settings, define.name, expand_list("-D " + define.name, define.value),
          [&](Setting& setting, const std::string& value) { setting.defines.push_back({define.name, value}); });
  }
  for (const auto& [name, part] :
       {std::pair{"grid", &Geometry::grid}, {"block", &Geometry::block}, {"smem", &Geometry::smem}}) {
    if ((user_kernel.geometry.*part).empty()) continue;
    cross(settings, name, expand_list(textf("--{}", name), user_kernel.geometry.*part),
          [member = part](Setting& setting, const std::string& value) { setting.geometry.*member = value; });
  }
  return settings;
}

const std::string& first_given(std::initializer_list<const std::string*> texts) {
  const auto* found = std::ranges::find_if_not(texts, &std::string::empty);
  return **std::min(found, texts.end() - 1);
}

// Textbook kernels name the side of their block in a few customary ways, and are wrong with any other block.
std::string customary_block(const Names& names, const std::string& otherwise) {
  const bool square = otherwise.find('x') != std::string::npos;
  for (const std::string name : {"BLOCK", "BLOCK_SIZE", "BLOCKSIZE", "TILE", "TILE_SIZE", "TILE_WIDTH", "TILE_DIM"}) {
    if (!names.contains(name) || (!square && !name.starts_with("BLOCK"))) continue;
    return square ? textf("{} x {}", name, names.contains("BLOCK_ROWS") ? "BLOCK_ROWS" : name) : name;
  }
  return otherwise;
}

class KernelPlanner {
 public:
  KernelPlanner(Planner& planner, KernelFile& file, const Contract& contract, const Setting& setting)
      : planner_(planner),
        file_(file),
        contract_(contract),
        setting_(setting),
        defines_(setting.defines),
        names_(file.constants()) {
    for (const auto& [name, value] : planner.params()) {
      if (value.number() && !setting.params.contains(name)) names_[name] = to_string(value);
    }
    names_["sms"] = std::to_string(planner.spec().sm_count);
    for (const Define& define : defines_) names_[define.name] = define.value;
    if (!contract.constants) return;
    for (const auto& [name, value] : contract.constants(planner.params())) offer(name, to_string(value));
  }

  Plan plan() {
    const std::string usual_block = customary_block(names_, contract_.geometry.block);
    const Shape block = evaluate_shape(
        "--block", first_given({&setting_.geometry.block, &file_.geometry().block, &usual_block}), names_);
    check_block(planner_.spec(), block);
    const bool is_flat = contract_.geometry.block.find('x') == std::string::npos;
    if (is_flat && (!setting_.geometry.block.empty() || !names_.contains("BLOCK")))
      offer("BLOCK", std::to_string(block.volume()));
    names_["bx"] = std::to_string(block.x);
    names_["by"] = std::to_string(block.y);
    names_["bz"] = std::to_string(block.z);

    // With BLOCK_ROWS, a block covers a square, a few rows at a time.
    std::string usual_grid = contract_.geometry.grid;
    if (usual_block.ends_with("BLOCK_ROWS")) replace_all(usual_grid, "by", "bx");

    const std::string none = "0";
    const Shape grid =
        evaluate_shape("--grid", first_given({&setting_.geometry.grid, &file_.geometry().grid, &usual_grid}), names_);
    const std::int64_t shared_bytes =
        evaluate("--smem", first_given({&setting_.geometry.smem, &file_.geometry().smem, &none}), names_);
    if (shared_bytes < 0) throw Error(ExitCode::usage, textf("--smem comes to {}, which is below zero.", shared_bytes));

    const DeviceSpec& spec = planner_.spec();
    const auto module = planner_.module([&] { return file_.compile(defines_, spec.architecture, spec.simulated); });
    Launch launch{file_.choose(module, planner_.problem(), contract_), grid, block, shared_bytes};
    for (const Array& input : planner_.problem().inputs) launch.args.emplace_back(planner_.array(input.name));
    launch.args.emplace_back(planner_.array(planner_.problem().output.name));
    for (const std::string& size : contract_.sizes) launch.args.emplace_back(planner_.count(size));

    Plan plan;
    if (contract_.prepare) plan.steps.push_back(contract_.prepare(planner_));
    if (launch.kernel.info().parameter_bytes.size() > launch.args.size()) {
      check_grid(planner_.spec(), grid);
      const std::int64_t bytes = saturating_product(grid.volume() + 16, scratch_bytes_per_block);
      const Address scratch = planner_.scratch(bytes);
      launch.args.emplace_back(scratch);
      plan.steps.emplace_back(Fill{scratch, bytes});
    }
    plan.steps.emplace_back(launch);
    return plan;
  }

 private:
  // Defines a constant of the problem, unless the user has.
  void offer(const std::string& name, const std::string& value) {
    if (std::ranges::count(defines_, name, &Define::name) > 0) return;
    if (file_.takes_macro(name)) defines_.push_back({name, value});
    if (file_.takes_macro(name) || !names_.contains(name)) names_[name] = value;
  }

  Planner& planner_;
  KernelFile& file_;
  const Contract& contract_;
  const Setting& setting_;
  std::vector<Define> defines_;
  Names names_;
};

// A mistake ends the command only when there is nothing else of the user's to run.
Plan plan_or_end_row(KernelPlanner planner, bool in_sweep, bool among_others) {
  try {
    return planner.plan();
  } catch (const DoesNotCompile& error) {
    if (in_sweep) throw Skip(error.first_error());
    if (among_others) throw RowFailure(error.first_error());
    throw;
  } catch (const Skip&) {
    throw;
  } catch (const Error& error) {
    if (!among_others || error.code() != ExitCode::usage) throw;
    std::string reason = error.what();
    replace_all(reason, "\n ", "");
    throw RowFailure(reason);
  }
}

}  // namespace

void require_some_to_compile(const Report& report) {
  std::map<std::string, std::string> first_reasons;  // of each variant; empty once one of its rows has compiled
  for (const Result& row : report.results) {
    std::string& reason = first_reasons.try_emplace(row.variant, row.reason).first->second;
    if (row.status != Status::skipped || !row.reason.starts_with(DoesNotCompile::reason_start)) reason.clear();
  }
  for (const auto& [variant, reason] : first_reasons) {
    if (reason.empty()) continue;
    throw Error(ExitCode::usage, textf("{} compiles with none of these values: {}", variant,
                                       reason.substr(DoesNotCompile::reason_start.size())));
  }
}

void add_to_ladder(const UserKernel& user_kernel, Experiment& experiment) {
  std::string name = user_kernel.path.substr(user_kernel.path.rfind('/') + 1);
  if (std::ranges::count(experiment.ladder, name, &Variant::name) > 0) name = user_kernel.path;

  std::shared_ptr<KernelFile> file;
  try {
    file = std::make_shared<KernelFile>(user_kernel.path, user_kernel.entry, user_kernel.flags);
  } catch (const Error& error) {
    if (!user_kernel.among_others || access(user_kernel.path.c_str(), F_OK) != 0) throw;
    const auto fail = [error](Planner&) -> Plan { throw RowFailure(error.what()); };
    experiment.ladder.push_back({.name = name, .idea = "your kernel", .plan = fail, .role = Role::always});
    return;
  }

  const std::vector<Setting> settings = settings_of(user_kernel);
  for (const Setting& setting : settings) {
    for (const Define& define : setting.defines) {
      if (std::ranges::count(experiment.flags, define.name, &Flag::name) == 0) continue;
      throw Error(ExitCode::usage,
                  textf("-D {0} has the name of the flag --{0}. Give the constant another.", define.name));
    }
    const auto plan = [file, setting, contract = experiment.contract.value(), in_sweep = settings.size() > 1,
                       among_others = user_kernel.among_others](Planner& planner) {
      return plan_or_end_row(KernelPlanner(planner, *file, contract, setting), in_sweep, among_others);
    };
    experiment.ladder.push_back(
        {.name = name, .idea = "your kernel", .plan = plan, .role = Role::always, .params = setting.params});
  }
}

std::string geometry_comment(const Geometry& geometry) {
  std::string text = textf("{0} grid = {1}\n{0} block = {2}\n", geometry_marker, geometry.grid, geometry.block);
  return geometry.smem.empty() ? text : textf("{}{} smem = {}\n", text, geometry_marker, geometry.smem);
}

}  // namespace cudalab::user
