#include "experiments/softmax/softmax.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compile/nvrtc/compiler.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab::softmax {
namespace {

constexpr std::int64_t usual_block = 256;
constexpr std::int64_t pack_bytes = 16;
constexpr std::int64_t most_terms = 1 << 20;   // that one thread may add up in a float
constexpr std::int64_t combining_bytes = 384;  // the kernels' static shared memory, at most

ElementType type_of(const Params& params) { return element_type(params["type"].text()); }

Constants constants_of(const Params& params) { return {{"ELEMENT", cuda_type_name(type_of(params))}}; }

void answer_row(const HostArray& in, std::int64_t begin, std::int64_t n, std::int64_t first,
                std::span<Expected> expected) {
  double most = in[begin];
  for (std::int64_t index = begin; index < begin + n; ++index) most = std::max(most, in[index]);
  double sum = 0;
  for (std::int64_t index = begin; index < begin + n; ++index) sum += std::exp(in[index] - most);
  const std::int64_t end = std::min(begin + n, first + std::ssize(expected));
  for (std::int64_t index = std::max(begin, first); index < end; ++index)
    expected[index - first] = {std::exp(in[index] - most) / sum, 0};
}

Reference reference(ElementType type, std::int64_t n) {
  const auto on_host = [n](std::span<const HostArray> inputs, std::int64_t first, std::span<Expected> expected) {
    for (std::int64_t begin = first / n * n; begin < first + std::ssize(expected); begin += n)
      answer_row(inputs[0], begin, n, first, expected);
  };
  const auto on_gpu = [=](const ReferenceSlice& slice) {
    return std::vector<Launch>{
        {.kernel = {compile(embedded_source("softmax/reference.cu"), {}, slice.architecture), "reference"},
         .grid = {(slice.first + slice.count - 1) / n - slice.first / n + 1},
         .block = {std::clamp<std::int64_t>(n / 32, 1, 1024)},
         .args = {slice.inputs[0], Argument::bytes_of(type), slice.expected, slice.first, slice.count, n}}};
  };
  return {.on_host = on_host, .on_gpu = on_gpu, .least_run = n};
}

// A row's terms are all positive, and many may be equal, so their rounding errors need not cancel: each of a thread's
// additions may cost one roundoff. exp may err by a few more for each unit of its argument, and flush a subnormal to
// zero.
Tolerance tolerance(ElementType type, std::int64_t terms) {
  constexpr std::int64_t of_exp = 128;
  const double in_float = static_cast<double>(std::min(terms, most_terms) + of_exp) * unit_roundoff(ElementType::f32);
  return {.of_value = in_float + unit_roundoff(type), .absolute = 0x1p-126};
}

Problem problem(const Params& params, const DeviceSpec& spec) {
  const std::int64_t n = params["n"].integer();
  const Array in{"in", type_of(params), params["m"].integer() * n, n, {Meaning::scores, n}};
  return {.inputs = {in},
          .output = {"out", in.type, in.count, n},
          .reference = reference(in.type, n),
          .tolerance = tolerance(in.type, n),
          .work = {.bytes = 2.0 * static_cast<double>(in.bytes()), .peak = spec.peak_gb_per_s()},
          .exact_on_integers = false};
}

// How a step spreads its work.
struct Layout {
  std::int64_t group = usual_block;  // threads for each row
  std::int64_t block = usual_block;
  std::int64_t shared_bytes = 0;
  Constants constants;
};

Plan plan_of(Planner& planner, std::string_view file, const Layout& layout) {
  const std::int64_t terms = ceil_div(planner.count("n"), layout.group);
  if (terms > most_terms) {
    throw Skip(textf("a thread would add up {} floats, and lose most of the sum's digits. Try --variant tuned.",
                     with_commas(terms)));
  }
  Constants constants = constants_of(planner.params());
  constants.set("BLOCK", layout.block);
  for (const auto& [name, value] : layout.constants) constants.set(name, value);
  return {
      .steps = {Launch{.kernel = planner.kernel(textf("softmax/{}.cu", file), "softmax", constants),
                       .grid = {ceil_div(planner.count("m") * layout.group, layout.block)},
                       .block = {layout.block},
                       .shared_bytes = layout.shared_bytes,
                       .args = {planner.array("in"), planner.array("out"), planner.count("m"), planner.count("n")}}},
      .tolerance = tolerance(type_of(planner.params()), 2 * terms)};  // an online sum also multiplies
}

// What each block can have when an SM holds that many.
std::int64_t shared_room(const DeviceSpec& spec, std::int64_t blocks) {
  return std::min(spec.shared_bytes_per_sm / blocks - spec.reserved_shared_bytes_per_block,
                  spec.shared_bytes_per_block_optin) -
         combining_bytes;
}

// A long row leaves room for few blocks, so those are large.
Plan on_chip(Planner& planner) {
  const std::int64_t bytes = element_bytes(type_of(planner.params()));
  const std::int64_t kept = shared_room(planner.spec(), 1) / bytes;
  const std::int64_t shared_bytes = std::min(planner.count("n"), kept) * bytes;
  const std::int64_t block = shared_bytes > shared_room(planner.spec(), 6) ? 1024 : usual_block;
  return plan_of(planner, "on_chip", {block, block, shared_bytes, {{"KEPT", kept}}});
}

// Threads for a row of that many packs. Four loads for each keep enough bytes in flight. An SM's registers hold eight
// for each of 1,024 threads, and those are two blocks for as long as possible, so that one loads while the other
// computes.
std::int64_t group_for(const DeviceSpec& spec, std::int64_t packs) {
  const auto threads_for = [&](std::int64_t each) {
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(packs, each))));
  };
  if (packs <= 4 * usual_block) return std::max(threads_for(4), std::min<std::int64_t>(threads_for(1), 8));
  if (packs <= 8 * usual_block) return usual_block;
  return packs <= 512 * (8 + shared_room(spec, 2) / (512 * pack_bytes)) ? 512 : 1024;
}

// Blocks for a row. On Hopper a long one is shared, so that all of it is on chip and an SM still holds two blocks.
std::int64_t cluster_for(const DeviceSpec& spec, std::int64_t row_bytes) {
  constexpr std::int64_t block_bytes = 160 * kib;
  constexpr std::uint64_t largest_cluster = 8;
  if (spec.architecture != 90) return 1;
  const auto needed = static_cast<std::uint64_t>(ceil_div(row_bytes, block_bytes));
  return static_cast<std::int64_t>(std::bit_ceil(std::min(needed, largest_cluster)));
}

Plan tuned(Planner& planner) {
  constexpr std::int64_t most_in_registers = 8;
  const std::int64_t row_bytes = planner.count("n") * element_bytes(type_of(planner.params()));
  const std::int64_t packs = std::max<std::int64_t>(row_bytes / pack_bytes, 1);
  const std::int64_t cluster = cluster_for(planner.spec(), row_bytes);
  const std::int64_t group = cluster * group_for(planner.spec(), ceil_div(packs, cluster));
  const std::int64_t block = group > warp_size ? group / cluster : usual_block;

  const std::int64_t turns = ceil_div(packs, group);
  const std::int64_t in_registers = std::min(turns, most_in_registers);
  const std::int64_t in_shared = std::min(turns - in_registers, shared_room(planner.spec(), 1) / (block * pack_bytes));
  const Constants constants{{"GROUP", group},
                            {"IN_REGISTERS", in_registers},
                            {"IN_SHARED", in_shared},
                            {"READ_TWICE", turns > in_registers + in_shared},
                            {"RAGGED", row_bytes % pack_bytes != 0}};
  return plan_of(planner, "tuned", {group, block, in_shared * block * pack_bytes, constants});
}

std::vector<Variant> ladder() {
  const auto step = [](const char* name, const char* idea, std::int64_t group, const char* grid) {
    const auto plan = [=](Planner& planner) { return plan_of(planner, name, {.group = group}); };
    return Variant{.name = name, .idea = idea, .plan = plan, .geometry = {{grid, "BLOCK"}}};
  };
  return {step("thread", "a thread for each row", 1, "ceil(m/BLOCK)"),
          step("warp", "a warp for each row, so that loads are coalesced", warp_size, "ceil(32*m/BLOCK)"),
          step("block", "a block for each row", usual_block, "m"),
          step("online", "the maximum and the sum in one pass", usual_block, "m"),
          {.name = "on-chip",
           .idea = "the row stays in shared memory, so that it is read once",
           .plan = on_chip,
           .geometry = {{"m", "BLOCK", "4*min(n, KEPT)"}}},
          {"tuned", "16-byte loads into registers, by as many threads as suit the row", tuned},
          copy_ceiling()};
}

}  // namespace

Experiment experiment() {
  const Bounds side{.max = 1 << 30};
  return {.name = "softmax",
          .flags = {{.name = "m", .help = "Rows", .preset = "16384", .simulated_preset = "32", .bounds = side},
                    {.name = "n",
                     .help = "Columns: the length of each row",
                     .preset = "4096",
                     .simulated_preset = "1024",
                     .bounds = side},
                    {.name = "type",
                     .help = "Element type; the arithmetic is always in f32",
                     .preset = "f32",
                     .words = {"f32", "bf16"}}},
          .problem = problem,
          .ladder = ladder(),
          .columns = {{"gb_per_s", "GB/s", Unit::count},
                      {"vs_baseline", "vs copy", Unit::ratio},
                      {"error", "error", Unit::scientific}},
          .contract = Contract{{"m", "n"}, {"m", "256"}, constants_of}};
}

}  // namespace cudalab::softmax
