#include "experiments/matmul/tiling.hpp"

#include <algorithm>
#include <bit>
#include <exception>
#include <limits>

#include "core/error.hpp"
#include "core/text.hpp"
#include "device/model/occupancy.hpp"
#include "experiments/matmul/cost.hpp"
#include "harness/sweep.hpp"

namespace cudalab::matmul {
namespace {

// As in kernels/work_items.cuh.
struct Split {
  Address parts = 0;
  std::int32_t whole_tiles = 0;
  std::int32_t ways = 1;
};

std::int64_t given_or(const Params& params, const char* flag, std::int64_t otherwise) {
  return params[flag].is_null() ? otherwise : params[flag].integer();
}

Tiling share_last_wave(const DeviceSpec& spec, const Operands& given, const Block& block, std::int64_t ways) {
  const std::int64_t resident = blocks_per_sm(spec, block);
  const std::int64_t tiles = ceil_div(given.m, block.tile.cluster * block.tile.m) * ceil_div(given.n, block.tile.n);
  const std::int64_t shared =
      ways == 1 ? 0 : (tiles - 1) % std::max<std::int64_t>(resident * spec.sm_count / block.tile.cluster, 1) + 1;
  return {
      .block = block, .blocks_per_sm = resident, .whole_tiles = tiles - shared, .shared_tiles = shared, .ways = ways};
}

}  // namespace

std::vector<std::string> method_names() { return {"tiles", "direct", "deep"}; }

std::vector<std::string> tiling_flags() { return {"tile_m", "tile_n", "tile_k", "stages", "split_k"}; }

Tile with_flags(const Params& params, const Tile& tile) {
  return {.m = given_or(params, "tile_m", tile.m),
          .n = given_or(params, "tile_n", tile.n),
          .k = given_or(params, "tile_k", tile.k),
          .stages = given_or(params, "stages", tile.stages),
          .cluster = given_or(params, "cluster", tile.cluster)};
}

bool considers(const Planner& planner, Method method) {
  const Params& params = planner.params();
  if (!params["method"].is_null())
    return params["method"].text() == method_names().at(static_cast<std::size_t>(method));
  return method == Method::tiles ||
         (with_flags(params, {.cluster = 0}) == Tile{.cluster = 0} && params["split_k"].is_null());
}

std::int64_t blocks_per_sm(const DeviceSpec& spec, const Block& block) {
  const auto registers = static_cast<int>(std::min<std::int64_t>(block.registers, spec.max_registers_per_thread));
  return work_out_occupancy(spec, {block.threads, registers, block.shared_bytes}).occupancy.blocks_per_sm;
}

std::vector<Tiling> work_item_tilings(const Planner& planner, std::span<const Tile> tiles,
                                      Block (*block_for)(const Tile&, const Operands&)) {
  if (!considers(planner, Method::tiles)) return {};
  const DeviceSpec& spec = planner.spec();
  const Params& params = planner.params();
  const Operands given = operands(planner);

  std::vector<Tiling> tilings;
  std::int64_t most_steps = 0;
  std::exception_ptr refusal;  // the flags may suit only some of the tiles
  for (const Tile& tile : tiles) {
    try {
      const Block block = block_for(with_flags(params, tile), given);
      const std::int64_t steps = ceil_div(given.k, block.tile.k);
      most_steps = std::max(most_steps, steps);
      const std::int64_t most_ways = std::min(steps, given_or(params, "split_k", spec.sm_count));
      for (std::int64_t ways = given_or(params, "split_k", 1); ways <= most_ways; ++ways) {
        tilings.push_back(share_last_wave(spec, given, block, ways));
      }
    } catch (const Skip&) {
      refusal = std::current_exception();
    }
  }
  if (most_steps == 0) std::rethrow_exception(refusal);
  if (tilings.empty()) {
    throw Skip(textf("--split-k {} is more than the steps along k = {}. Try --split-k {}.", planner.count("split_k"),
                     given.k, most_steps));
  }
  return tilings;
}

Tiling choose_tiling(Planner& planner, const std::vector<Tiling>& tilings) {
  const DeviceSpec& spec = planner.spec();
  const Operands given = operands(planner);
  // If none fits, the launch of the first says why.
  Tiling best = std::ranges::min(tilings, {}, [&](const Tiling& one) {
    return one.blocks_per_sm > 0 ? estimated_clocks(spec, given, one) : std::numeric_limits<double>::max();
  });
  best.blocks_per_sm = std::max<std::int64_t>(best.blocks_per_sm, 1);
  const Tile& tile = best.block.tile;
  if (tile.m * tile.n >= spec.registers_per_block) {
    throw Skip(
        textf("the sums of a {}x{} tile would take all {} registers of an SM. Try a smaller --tile-m or --tile-n.",
              tile.m, tile.n, spec.registers_per_block));
  }
  if (planner.params().contains("method"))
    planner.report("method", method_names().at(static_cast<std::size_t>(best.block.method)));
  planner.report("tile_m", tile.m);
  planner.report("tile_n", tile.n);
  planner.report("tile_k", tile.k);
  planner.report("stages", tile.stages);
  if (planner.params().contains("cluster")) planner.report("cluster", tile.cluster);
  planner.report("split_k", best.ways);
  return best;
}

Constants constants_of(const Tile& tile) {
  return {
      {"TILE_M", tile.m}, {"TILE_N", tile.n}, {"TILE_K", tile.k}, {"STAGES", tile.stages}, {"CLUSTER", tile.cluster}};
}

Constants constants_of(const Tiling& tiling) {
  Constants constants = constants_of(tiling.block.tile);
  constants.set("THREADS", tiling.block.threads);
  constants.set("BLOCKS_PER_SM", tiling.blocks_per_sm);
  constants.set("WARP_M", tiling.block.warp_m);
  constants.set("WARP_N", tiling.block.warp_n);
  return constants;
}

void require_powers_of_two(const Tile& tile) {
  const auto require = [](const char* flag, std::int64_t side, Bounds bounds) {
    if (side >= bounds.min && side <= bounds.max && std::has_single_bit(static_cast<std::uint64_t>(side))) return;
    throw Skip(textf("{} {} does not suit this kernel, which takes powers of two from {} to {}.", option_name(flag),
                     side, bounds.min, bounds.max));
  };
  require("tile_m", tile.m, {32, 256});
  require("tile_n", tile.n, {32, 256});
  require("tile_k", tile.k, {8, 128});
}

void launch_work_items(Planner& planner, Plan& plan, Launch launch, const Tiling& tiling) {
  const Tile& tile = tiling.block.tile;
  const std::int64_t outputs = tile.cluster * tile.m * tile.n;
  const std::int64_t parts = tiling.shared_tiles * tiling.ways;
  const Split split{.parts = parts > 0 ? planner.scratch(parts * outputs * element_bytes(ElementType::f32)) : 0,
                    .whole_tiles = static_cast<std::int32_t>(tiling.whole_tiles),
                    .ways = static_cast<std::int32_t>(tiling.ways)};
  launch.args.push_back(Argument::bytes_of(split));
  launch.main = true;
  plan.steps.emplace_back(std::move(launch));
  if (parts == 0) return;

  constexpr std::int64_t threads = 128;
  const Operands given = operands(planner);
  Constants constants = constants_of(tile);
  constants.set("TYPE", std::string(type_name(given.type)));
  plan.steps.emplace_back(Launch{.kernel = planner.kernel("matmul/add_parts.cu", "matmul_add_parts", constants),
                                 .grid = {outputs / 4 / threads, tiling.shared_tiles},
                                 .block = {threads},
                                 .args = {given.c, given.m, given.n, Argument::bytes_of(split)},
                                 .starts_early = true});
}

Launch block_per_work_item(const Kernel& kernel, const Tiling& tiling, const Operands& given) {
  return {.kernel = kernel,
          .grid = {tiling.work_items()},
          .block = {tiling.block.threads},
          .shared_bytes = tiling.block.shared_bytes,
          .args = {given.a, given.b, given.c, given.m, given.n, given.k}};
}

}  // namespace cudalab::matmul
