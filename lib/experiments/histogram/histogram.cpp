#include "experiments/histogram/histogram.hpp"

#include <algorithm>
#include <bit>

#include "compile/nvrtc/compiler.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "experiments/common/cub_baseline.hpp"
#include "experiments/histogram/cub.hpp"

namespace cudalab::histogram {
namespace {

constexpr std::int64_t count_bytes = 4;
constexpr std::int64_t most_elements = UINT32_MAX;  // that a count can hold
constexpr std::int64_t most_bins = 1 << 20;
constexpr std::int64_t pack_bytes = 16;

ElementType type_of(const Params& params) { return element_type(params["type"].text()); }

Constants constants_of(const Params& params) {
  return {{"ELEMENT", cuda_type_name(type_of(params))}, {"BINS", params["bins"]}};
}

Reference counts(const Array& in, std::int64_t bins) {
  const auto on_host = [n = in.count](std::span<const HostArray> inputs, std::int64_t first,
                                      std::span<Expected> expected) {
    std::ranges::fill(expected, Expected{0, 0});
    for (std::int64_t index = 0; index < n; ++index) {
      const std::int64_t bin = static_cast<std::int64_t>(inputs[0][index]) - first;
      if (0 <= bin && bin < std::ssize(expected)) ++expected[bin].value;
    }
  };
  const auto on_gpu = [in](const ReferenceSlice& slice) {
    const auto module = compile(embedded_source("histogram/reference.cu"), {}, slice.architecture);
    return std::vector<Launch>{
        {.kernel = {module, "clear"},
         .grid = {ceil_div(slice.count, 256)},
         .block = {256},
         .args = {slice.expected, slice.count}},
        {.kernel = {module, "reference"},
         .grid = {std::min<std::int64_t>(ceil_div(in.count, 1024), 1024)},
         .block = {256},
         .args = {slice.inputs[0], Argument::bytes_of(in.type), slice.expected, slice.first, slice.count, in.count}}};
  };
  return {.on_host = on_host, .on_gpu = on_gpu, .least_run = bins};
}

Problem problem(const Params& params, const DeviceSpec& spec) {
  const std::int64_t bins = params["bins"].integer();
  if (type_of(params) == ElementType::u8 && bins > 256)
    throw Skip(textf("--bins {} is more than the 256 values of a byte. Try --type i32.", bins));
  const Array in{
      .name = "in", .type = type_of(params), .count = params["n"].integer(), .meaning = {Meaning::keys, bins}};
  const Array out{"out", ElementType::u32, bins};
  return {.inputs = {in},
          .output = out,
          .reference = counts(in, bins),
          .work = {.bytes = static_cast<double>(in.bytes() + out.bytes()), .peak = spec.peak_gb_per_s()}};
}

Step clear_bins(Planner& planner) { return Fill{planner.array("out"), planner.problem().output.bytes()}; }

// How a step spreads its work.
struct Layout {
  std::int64_t copies = 1;        // of the bins, in each block's shared memory
  std::int64_t thread_bytes = 0;  // in a kernel that strides over the array, what a thread takes in one turn
  std::int64_t block = 256;       // unless --block is given
};

Plan plan_of(Planner& planner, const std::string& name, Layout layout) {
  const DeviceSpec& spec = planner.spec();
  const std::int64_t block = planner.choose("block", layout.block);
  check_block(spec, {block});
  const std::int64_t shared_bytes = layout.copies * planner.count("bins") * count_bytes;
  if (shared_bytes > spec.shared_bytes_per_block_optin) {
    throw Skip(textf("{} bins need {} bytes of shared memory; a block may have {}. Try --variant global.",
                     with_commas(planner.count("bins")), with_commas(shared_bytes),
                     with_commas(spec.shared_bytes_per_block_optin)));
  }

  Constants constants = constants_of(planner.params());
  constants.set("BLOCK", block);
  if (name == "replicated") constants.set("COPIES", layout.copies);
  const Kernel kernel = planner.kernel(textf("histogram/{}.cu", name), "histogram", constants);

  std::int64_t blocks = ceil_div(planner.count("n"), block);
  if (layout.thread_bytes > 0) {
    blocks = std::min(resident_blocks(spec, kernel, block, shared_bytes),
                      ceil_div(planner.problem().inputs.at(0).bytes(), block * layout.thread_bytes));
  }
  return {
      .steps = {clear_bins(planner), Launch{.kernel = kernel,
                                            .grid = {blocks},
                                            .block = {block},
                                            .shared_bytes = shared_bytes,
                                            .args = {planner.array("in"), planner.array("out"), planner.count("n")}}}};
}

// As many copies as leave room for several blocks on an SM.
std::int64_t copies_for(const Planner& planner) {
  const auto fit = static_cast<std::uint64_t>(32 * kib / (planner.count("bins") * count_bytes));
  return static_cast<std::int64_t>(std::bit_floor(std::clamp<std::uint64_t>(fit, 1, warp_size)));
}

// Large blocks have fewer bins to add to the result.
Plan replicated(Planner& planner) {
  return plan_of(planner, "replicated", {.copies = copies_for(planner), .thread_bytes = 8 * pack_bytes, .block = 1024});
}

Plan cub(Planner& planner) {
  const CubCall call{type_of(planner.params()) == ElementType::u8, host_pointer<void>(planner.array("in")),
                     host_pointer<unsigned>(planner.array("out")), planner.count("n"),
                     static_cast<int>(planner.count("bins"))};
  return cub_plan(planner, std::bind_front(cub_histogram, call));
}

std::vector<Variant> ladder() {
  const Geometry one_each{"ceil(n/BLOCK)", "BLOCK", "4*BINS"};
  const Geometry striding{"min(4*sms, ceil(n/16/BLOCK))", "BLOCK", "4*BINS"};
  const auto step = [](const std::string& name, const char* idea, Layout layout, const Geometry& geometry) {
    const auto plan = [=](Planner& planner) { return plan_of(planner, name, layout); };
    return Variant{.name = name, .idea = idea, .plan = plan, .tuned_by = {"block"}, .geometry = geometry};
  };
  return {
      step("global", "an atomic addition in global memory for each element", {.copies = 0}, {one_each.grid, "BLOCK"}),
      step("private", "each block counts in its own bins, in shared memory", {}, one_each),
      step("coarsened", "many elements for each thread, so that a block's bins pay off", {.thread_bytes = pack_bytes},
           striding),
      step("wide", "16 bytes with each load", {.thread_bytes = pack_bytes}, striding),
      {.name = "replicated",
       .idea = "a copy of the bins for each lane, so that there are no bank conflicts",
       .plan = replicated,
       .tuned_by = {"block"},
       .geometry = {{striding.grid, "BLOCK", "4*BINS*COPIES"}}},
      {"cub", "CUB's DeviceHistogram", cub, {}, Role::baseline}};
}

}  // namespace

Experiment experiment() {
  return {.name = "histogram",
          .flags = {{.name = "n",
                     .help = "Elements to count",
                     .preset = "2^26",
                     .simulated_preset = "2^15",
                     .bounds = {.max = most_elements}},
                    {.name = "type", .help = "Element type: bytes or ints", .preset = "u8", .words = {"u8", "i32"}},
                    {.name = "bins",
                     .help = "Bins; each element is the number of one",
                     .preset = "256",
                     .bounds = {.max = most_bins}},
                    {.name = "block", .help = "Threads per block (default: 256, and 1024 in replicated)"}},
          .problem = problem,
          .ladder = ladder(),
          .columns = {{"gb_per_s", "GB/s"}, {"vs_baseline", "vs CUB", Unit::ratio}},
          .inits = {Init::random, Init::skewed, Init::ones},
          .contract = Contract{{"n"}, {"ceil(n/bx)", "256"}, constants_of, clear_bins}};
}

}  // namespace cudalab::histogram
