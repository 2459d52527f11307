#include "experiments/scan/scan.hpp"

#include <algorithm>
#include <cmath>

#include "compile/nvrtc/compiler.hpp"
#include "core/text.hpp"
#include "experiments/common/cub_baseline.hpp"
#include "experiments/scan/cub.hpp"

namespace cudalab::scan {
namespace {

constexpr std::int64_t block = 256;
constexpr std::int64_t value_bytes = 4;
constexpr std::int64_t usual_loads = 2;  // of 16 bytes, for each thread of a tile
constexpr std::int64_t tuned_loads = 8;

ElementType type_of(const Params& params) { return element_type(params["type"].text()); }
bool is_exclusive(const Params& params) { return params["exclusive"] == Value(true); }

Constants constants_of(const Params& params) {
  return {{"ELEMENT", cuda_type_name(type_of(params))}, {"EXCLUSIVE", is_exclusive(params) ? 1 : 0}};
}

Reference running_sums(const Params& params) {
  const bool exclusive = is_exclusive(params);
  const auto on_host = [=](std::span<const HostArray> inputs, std::int64_t first, std::span<Expected> expected) {
    double sum = 0;
    double squares = 0;
    std::int64_t added = 0;
    for (std::int64_t end = exclusive ? first : first + 1; Expected & output : expected) {
      for (; added < end; ++added) {
        const double value = inputs[0][added];
        sum += value;
        squares += value * value;
      }
      output = {sum, std::abs(sum) + std::sqrt(squares)};
      ++end;
    }
  };
  const auto on_gpu = [=, element = cuda_type_name(type_of(params))](const ReferenceSlice& slice) {
    constexpr std::int64_t threads = 512;
    const Constants constants{{"ELEMENT", element}, {"THREADS", threads}};
    return std::vector<Launch>{
        {.kernel = {compile(embedded_source("scan/reference.cu"), constants, slice.architecture), "reference"},
         .grid = {std::min<std::int64_t>(ceil_div(slice.count, 4 * threads), 64)},
         .block = {threads},
         .args = {slice.inputs[0], slice.expected, slice.first, slice.count, exclusive ? 1 : 0}}};
  };
  // Every run adds up all that comes before it, so there are only a few.
  return {.on_host = on_host, .on_gpu = on_gpu, .least_run = params["n"].integer() / 16};
}

// In a parallel scan, no value passes through more additions than one thread makes and the trees have levels.
Problem problem(const Params& params, const DeviceSpec& spec) {
  constexpr std::int64_t fewest_threads = 32;
  constexpr std::int64_t tree_levels = 64;
  const Array in{"in", type_of(params), params["n"].integer()};
  return {.inputs = {in},
          .output = {"out", in.type, in.count},
          .reference = running_sums(params),
          .tolerance = sum_tolerance(in.count / fewest_threads + tree_levels, unit_roundoff(in.type), in.type),
          .work = {.bytes = 2.0 * static_cast<double>(in.bytes()), .peak = spec.peak_gb_per_s()}};
}

// One array to scan: the problem's, or the totals of the level below.
struct Level {
  Address in = 0;
  Address out = 0;
  std::int64_t n = 0;
  bool exclusive = false;
};

Level whole_problem(const Planner& planner) {
  return {planner.array("in"), planner.array("out"), planner.count("n"), is_exclusive(planner.params())};
}

// The scan that turns blocks' totals into their offsets.
Level level_above(Planner& planner, std::int64_t blocks) {
  return {planner.scratch(blocks * value_bytes), planner.scratch(blocks * value_bytes), blocks, true};
}

Kernel kernel_of(Planner& planner, std::string_view file, bool exclusive, std::int64_t loads = 0,
                 const char* name = "scan") {
  Constants constants = constants_of(planner.params());
  constants.set("EXCLUSIVE", exclusive ? 1 : 0);
  constants.set("BLOCK", block);
  if (loads > 0) constants.set("LOADS", loads);
  if (file == "tuned") constants.set("SMS", planner.spec().sm_count);
  return planner.kernel(textf("scan/{}.cu", file), name, constants);
}

Plan one_block(Planner& planner) {
  const Level level = whole_problem(planner);
  return {.steps = {Launch{.kernel = kernel_of(planner, "one_block", level.exclusive),
                           .block = {block},
                           .args = {level.in, level.out, level.n}}}};
}

// Scans each section, then the sections' totals, and adds those back.
void scan_then_add(Planner& planner, Plan& plan, std::string_view file, const Level& level) {
  const std::int64_t blocks = ceil_div(level.n, block);
  const Level above = level_above(planner, blocks);
  plan.steps.emplace_back(Launch{.kernel = kernel_of(planner, file, level.exclusive),
                                 .grid = {blocks},
                                 .block = {block},
                                 .args = {level.in, level.out, level.n, above.in}});
  if (blocks == 1) return;
  scan_then_add(planner, plan, file, above);
  plan.steps.emplace_back(Launch{.kernel = kernel_of(planner, "add_offsets", true, 0, "add_offsets"),
                                 .grid = {blocks},
                                 .block = {block},
                                 .args = {level.out, level.n, above.out}});
}

Variant by_sections(const char* name, const char* idea, const char* file) {
  const auto plan = [file](Planner& planner) {
    Plan steps;
    scan_then_add(planner, steps, file, whole_problem(planner));
    return steps;
  };
  return {name, idea, plan};
}

std::int64_t tiles_of(std::int64_t n, std::int64_t loads) { return ceil_div(n, block * loads * 4); }

void total_then_scan(Planner& planner, Plan& plan, const Level& level) {
  const auto kernel = [&](const char* name) {
    return kernel_of(planner, "reduce_then_scan", level.exclusive, usual_loads, name);
  };
  const std::int64_t blocks = tiles_of(level.n, usual_loads);
  Level above;
  if (blocks > 1) {
    above = level_above(planner, blocks);
    plan.steps.emplace_back(Launch{
        .kernel = kernel("total_tiles"), .grid = {blocks}, .block = {block}, .args = {level.in, above.in, level.n}});
    total_then_scan(planner, plan, above);
  }
  plan.steps.emplace_back(Launch{
      .kernel = kernel("scan"), .grid = {blocks}, .block = {block}, .args = {level.in, level.out, level.n, above.out}});
}

Plan reduce_then_scan(Planner& planner) {
  Plan plan;
  total_then_scan(planner, plan, whole_problem(planner));
  std::get<Launch>(plan.steps.back()).main = true;
  return plan;
}

// The launch of a kernel that looks back, and the fill that clears its Scratch (kernels/state.cuh).
std::pair<Launch, Fill> one_pass(Planner& planner, std::string_view file, std::int64_t loads) {
  const Level level = whole_problem(planner);
  const std::int64_t blocks = tiles_of(level.n, loads);
  const std::int64_t bytes = 128 + 8 * blocks;
  const Address scratch = planner.scratch(bytes);
  return {{.kernel = kernel_of(planner, file, level.exclusive, loads),
           .grid = {blocks},
           .block = {block},
           .args = {level.in, level.out, level.n, scratch}},
          {scratch, bytes}};
}

Plan look_back(Planner& planner) {
  const auto [launch, clear] = one_pass(planner, "look_back", usual_loads);
  return {.steps = {clear, launch}};
}

// Large tiles, unless they would leave half of the SMs idle.
Plan tuned(Planner& planner) {
  const bool large = 2 * tiles_of(planner.count("n"), tuned_loads) >= planner.spec().sm_count;
  const auto [launch, clear] = one_pass(planner, "tuned", large ? tuned_loads : usual_loads);
  planner.device().write(clear.to, std::vector<std::byte>(static_cast<std::size_t>(clear.bytes)));
  return {.steps = {launch}};
}

Plan cub(Planner& planner) {
  const Level level = whole_problem(planner);
  const CubCall call{type_of(planner.params()) == ElementType::f32, level.exclusive, host_pointer<void>(level.in),
                     host_pointer<void>(level.out), level.n};
  return cub_plan(planner, std::bind_front(cub_scan, call));
}

std::vector<Variant> ladder() {
  const Geometry by_tiles{"ceil(n/(4*LOADS*BLOCK))", "BLOCK"};
  return {{.name = "one-block",
           .idea = "one block scans everything: slow, but a short start for --kernel",
           .plan = one_block,
           .role = Role::on_request,
           .geometry = {{"1", "BLOCK"}}},
          by_sections("kogge-stone", "every element adds one from twice as far back in each round", "kogge_stone"),
          by_sections("brent-kung", "up a tree and down again, with far fewer additions", "brent_kung"),
          by_sections("shuffle", "each warp scans in its registers", "shuffle"),
          {"reduce-then-scan", "the tiles' totals come first, so that each output is written once", reduce_then_scan},
          {.name = "look-back",
           .idea = "one pass, in which each tile adds up the totals of those before it",
           .plan = look_back,
           .geometry = by_tiles},
          {.name = "tuned",
           .idea = "large tiles, a longer look back, and flags that need no clearing",
           .plan = tuned,
           .geometry = by_tiles},
          {"cub", "CUB's DeviceScan", cub, {}, Role::baseline}};
}

}  // namespace

Experiment experiment() {
  return {.name = "scan",
          .flags = {{.name = "n", .help = "Elements in the array", .preset = "2^26", .simulated_preset = "2^14"},
                    {.name = "type", .help = "Element type", .preset = "f32", .words = {"f32", "i32"}},
                    {.name = "exclusive",
                     .help = "Leave each element out of its own sum, so that the first output is 0",
                     .is_switch = true}},
          .problem = problem,
          .ladder = ladder(),
          .columns = {{"gb_per_s", "GB/s", Unit::count}, {"vs_baseline", "vs CUB", Unit::ratio}},
          .contract = Contract{
              .sizes = {"n"}, .geometry = {"ceil(n/bx)", "256"}, .constants = constants_of, .offers_scratch = true}};
}

}  // namespace cudalab::scan
