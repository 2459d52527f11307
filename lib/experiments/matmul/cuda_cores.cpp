// The f32 ladder, which stays on the ordinary arithmetic units.

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "experiments/matmul/bands.hpp"
#include "experiments/matmul/cost.hpp"
#include "experiments/matmul/ladder.hpp"
#include "experiments/matmul/repack.hpp"
#include "experiments/matmul/shared_depth.hpp"

namespace cudalab::matmul {
namespace {

Kernel kernel_of(Planner& planner, const std::string& name, const Constants& constants) {
  return planner.kernel(textf("matmul/{}.cu", name), "matmul_" + name, constants);
}

// A variant with a square block of --tile threads a side.
Variant thread_per_output(const std::string& name, const std::string& idea) {
  const auto plan = [name](Planner& planner) {
    const std::int64_t tile = planner.count("tile");
    const int limit = planner.spec().max_threads_per_block;
    if (tile * tile > limit) {
      throw Skip(textf("--tile {} needs {} threads per block; this device allows {}. The largest is --tile {}.", tile,
                       tile * tile, limit, static_cast<int>(std::sqrt(limit))));
    }
    return block_per_tile(planner, kernel_of(planner, name, {{"TILE", tile}}), {tile, tile}, {tile, tile});
  };
  return {.name = name,
          .idea = idea,
          .plan = plan,
          .tuned_by = {"tile"},
          .geometry = {{"ceil(n/TILE) x ceil(m/TILE)", "TILE x TILE"}}};
}

Variant fixed_tile(const std::string& name, const std::string& idea, int side, int threads) {
  const auto plan = [=](Planner& planner) {
    const Kernel kernel = kernel_of(planner, name, {{"TILE_M", side}, {"TILE_N", side}, {"THREADS", threads}});
    return block_per_tile(planner, kernel, {threads}, {side, side});
  };
  return {.name = name, .idea = idea, .plan = plan, .geometry = block_per_tile_geometry()};
}

// Large tiles give each thread 16 x 8 outputs, and smaller ones 8 x 8, so that there are still enough warps.
Block tuned_block(const Tile& tile, const Operands& /*given*/) {
  require_powers_of_two(tile);
  const bool large = tile.m * tile.n >= 128 * 128;
  const std::int64_t warp_m = std::min<std::int64_t>(tile.m, large ? 64 : 32);
  const std::int64_t warp_n = std::min<std::int64_t>(tile.n, 64);
  const std::int64_t warps = tile.m / warp_m * (tile.n / warp_n);
  return {.costs = &tuned_costs,
          .tile = tile,
          .threads = warps * warp_size,
          .working_warps = warps,
          .registers = large ? 256 : 168,
          .shared_bytes = tile.stages * (tile.m + 4 + tile.n) * tile.k * element_bytes(ElementType::f32),
          .warp_m = warp_m,
          .warp_n = warp_n,
          .widens_b = true};
}

Plan pipelined(Planner& planner) {
  Operands given = operands(planner);
  const Block block = tuned_block({.m = 128, .n = 128, .k = 16, .stages = 3}, given);
  Constants constants = constants_of(block.tile);
  constants.set("THREADS", block.threads);
  constants.set("WARP_M", block.warp_m);
  constants.set("WARP_N", block.warp_n);
  constants.set("B_IN_CHUNKS", true);
  const Launch launch{.kernel = kernel_of(planner, "pipelined", constants),
                      .block = {block.threads},
                      .shared_bytes = block.shared_bytes,
                      .main = true};

  Plan plan;
  given.b = widened_b(planner, plan).address;
  add_block_per_tile(plan, planner.spec(), given, launch, {block.tile.n, block.tile.m});
  return plan;
}

Plan tuned(Planner& planner) {
  const std::array<Tile, 5> tiles{
      {{128, 256, 16, 3}, {128, 64, 16, 3}, {64, 128, 16, 3}, {64, 64, 16, 3}, {32, 128, 16, 3}}};
  Operands given = operands(planner);
  std::vector<Tiling> tilings = work_item_tilings(planner, tiles, tuned_block);
  // Where few blocks read each part of B, fetching it float by float costs less than a copy.
  for (Tiling tiling : given.in_chunks(given.n) ? std::vector<Tiling>() : tilings) {
    tiling.block.widens_b = false;
    tilings.push_back(tiling);
  }
  add_shared_depth_tilings(planner, tilings);
  const Tiling tiling = choose_tiling(planner, tilings);
  if (tiling.block.method != Method::tiles) return plan_shared_depth(planner, tiling);

  Plan plan;
  if (tiling.block.widens_b) given.b = widened_b(planner, plan).address;
  Constants constants = constants_of(tiling);
  constants.set("B_IN_CHUNKS", tiling.block.widens_b);
  launch_work_items(planner, plan, block_per_work_item(kernel_of(planner, "tuned", constants), tiling, given), tiling);
  return plan;
}

}  // namespace

std::vector<Variant> cuda_core_steps() {
  std::vector<Variant> steps{
      thread_per_output("naive", "one thread for each output"),
      thread_per_output("coalesced", "a warp reads neighbouring addresses"),
      thread_per_output("tiled", "a block stages square tiles in shared memory"),
      fixed_tile("coarsened", "eight outputs for each thread", 64, 512),
      fixed_tile("registers", "8x8 outputs in each thread's registers, fed by 16-byte loads", 128, 256),
      fixed_tile("warps", "each warp owns a compact tile and reads it without bank conflicts", 128, 256),
      fixed_tile("async", "the next tiles are copied asynchronously while these are multiplied", 128, 256),
      {"pipelined", "each thread reads its next values from shared memory while it multiplies", pipelined},
      {"tuned", "the kernel and its tile suit the problem, so that no SM idles", tuned, tiling_flags()},
  };
  steps.back().tuned_by.emplace_back("method");
  for (Variant& step : steps) step.misfit = only_for({Type::f32});
  return steps;
}

}  // namespace cudalab::matmul
