// The steps that need Hopper's warpgroup instructions and its Tensor Memory Accelerator (TMA).

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "experiments/matmul/cost.hpp"
#include "experiments/matmul/ladder.hpp"
#include "experiments/matmul/repack.hpp"
#include "experiments/matmul/ring.hpp"
#include "experiments/matmul/shared_depth.hpp"

namespace cudalab::matmul {
namespace {

constexpr std::int64_t warp_rows = 16;
constexpr int split_products = 6;

// TMA can write C only if its rows start on 16 bytes, and the sums of tf32 lie so that they need no such help. Each
// warp gets two boxes to store from, unless a long k would rather have one more stage in a short ring.
Block cluster_block(const Tile& tile, const Operands& given) {
  const auto with_boxes = [&](std::int64_t boxes) {
    Block block = ring_block(tile, given.type, boxes * tile.m * box_row_bytes);
    block.costs = given.type == Type::tf32 ? &swapped_costs : &cluster_costs;
    block.store_boxes = boxes;
    trim_waits(block, given);
    return block;
  };
  if (given.type == Type::tf32 || !given.in_chunks(given.n)) return with_boxes(0);
  const Block one = with_boxes(1);
  const Block two = with_boxes(2);
  const bool wants_stage = two.tile.stages < std::min<std::int64_t>(one.tile.stages, 5) && given.k >= 32 * tile.k;
  return wants_stage || two.shared_bytes > most_ring_bytes ? one : two;
}

Block split_block(const Tile& tile, const Operands& /*given*/) {
  if (tile.m > 128) throw Skip("split keeps two sets of sums, so --tile-m stops at 128.");
  Block block = ring_block(tile, Type::bf16);
  block.costs = &split_costs;
  return block;
}

enum class Style { one_stage, ring, persistent_ring };

Variant fixed_tile(const std::string& name, const std::string& idea, Style style) {
  const auto plan = [=](Planner& planner) {
    require_hopper(planner);
    const Operands given = operands(planner);
    const Tile tile{.m = 128,
                    .n = 256,
                    .k = ring_depth(given.type),
                    .stages = style == Style::one_stage ? 1 : planner.choose("stages", 4)};
    Block block = ring_block(tile, given.type);
    if (style == Style::one_stage) block.threads -= warpgroup_threads;
    const std::int64_t tiles = ceil_div(given.m, tile.m) * ceil_div(given.n, tile.n);
    const std::int64_t grid =
        style == Style::persistent_ring ? std::min<std::int64_t>(tiles, planner.spec().sm_count) : tiles;

    Plan steps;
    Launch launch = launch_on_maps(planner, steps, ring_kernel(planner, name, block, given.type), block, {grid});
    launch.args.insert(launch.args.end(), {given.c, given.m, given.n, ceil_div(given.k, tile.k)});
    steps.steps.emplace_back(std::move(launch));
    return steps;
  };
  Variant variant{.name = name, .idea = idea, .plan = plan};
  if (style != Style::one_stage) variant.tuned_by = {"stages"};
  return variant;
}

// No more blocks than it takes to finish in the fewest waves: the SMs that are spared leave their power to the others.
std::int64_t persistent_grid(const Planner& planner, const Tiling& tiling) {
  const std::int64_t cluster = tiling.block.tile.cluster;
  const std::int64_t waves = ceil_div(tiling.work_items(), planner.spec().sm_count / cluster);
  if (tiling.shared_tiles == 0) return ceil_div(tiling.work_items(), waves) * cluster;
  return std::min(tiling.work_items(), planner.spec().sm_count / cluster) * cluster;
}

Plan cluster(Planner& planner) {
  require_hopper(planner);
  const Operands given = operands(planner);
  const std::int64_t k = ring_depth(given.type);
  std::vector<Tile> tiles{{64, 64, k}, {128, 64, k}, {192, 128, k}};
  for (const auto& [m, n] : {std::pair{64, 128}, {128, 128}, {128, 192}, {192, 192}, {128, 256}})
    tiles.insert(tiles.end(), {{m, n, k}, {m, n, k, 0, 2}});
  if (given.type == Type::tf32) tiles.push_back({256, 128, k});
  std::vector<Tiling> tilings = work_item_tilings(planner, tiles, cluster_block);
  add_shared_depth_tilings(planner, tilings);
  const Tiling tiling = choose_tiling(planner, tilings);
  if (tiling.block.method != Method::tiles) return plan_shared_depth(planner, tiling);

  const std::int64_t pitch = given.n * given.element_bytes();
  const Kernel kernel =
      ring_kernel(planner, "cluster", tiling.block, given.type, {{"STORE_BOXES", tiling.block.store_boxes}});
  const TensorLayout c{.address = given.c,
                       .element = tensor_element(given.type),
                       .rows = given.m,
                       .columns = given.n,
                       .pitch_bytes = round_up(pitch, tensor_alignment_bytes),
                       .box_rows = warp_rows};

  Plan plan;
  Launch launch = launch_on_maps(planner, plan, kernel, tiling.block, {persistent_grid(planner, tiling)});
  launch.args.insert(launch.args.end(),
                     {planner.device().tensor_map(c), given.c, given.m, given.n, given.k, tiling.work_items()});
  launch_work_items(planner, plan, launch, tiling);
  return plan;
}

Plan split(Planner& planner) {
  require_hopper(planner);
  const Operands given = operands(planner);
  const std::int64_t k = ring_depth(Type::bf16);
  const std::array<Tile, 3> candidates{{{128, 128, k}, {128, 64, k}, {64, 64, k}}};
  const Tiling tiling = choose_tiling(planner, work_item_tilings(planner, candidates, split_block));
  const Kernel kernel = ring_kernel(planner, "split", tiling.block, Type::bf16);

  Plan plan{.work = planner.problem().work};
  plan.work->peak =
      planner.spec().peak_gflop_per_s(planner.spec().tensor_rates.value_or(TensorRates{}).bf16 / split_products);
  const auto [a, b] = split_operands(planner, plan, k);
  Device& device = planner.device();
  launch_work_items(
      planner, plan,
      {.kernel = kernel,
       .grid = {persistent_grid(planner, tiling)},
       .block = {tiling.block.threads},
       .shared_bytes = tiling.block.shared_bytes,
       .args = {device.tensor_map(a), device.tensor_map(b), given.c, given.m, given.n, given.k, tiling.work_items()},
       .starts_early = true},
      tiling);
  return plan;
}

}  // namespace

std::vector<Variant> hopper_steps() {
  std::vector<Variant> steps{
      fixed_tile("wgmma", "TMA loads, and warpgroups multiply from shared memory", Style::one_stage),
      fixed_tile("producer", "one warpgroup loads a ring of stages while two multiply", Style::ring),
      fixed_tile("persistent", "a block stays on its SM and takes tiles in an order that suits L2",
                 Style::persistent_ring),
      {"cluster",
       "the blocks of a cluster share their loads, or the depth of a tile",
       cluster,
       {"tile_m", "tile_n", "stages", "cluster", "split_k", "method"}},
  };
  for (Variant& step : steps) step.misfit = only_for({Type::tf32, Type::f16, Type::bf16});
  steps.push_back({.name = "split",
                   .idea = "f32 accuracy from six products of bf16 parts",
                   .plan = split,
                   .tuned_by = {"tile_m", "tile_n", "stages", "split_k"},
                   .mark = "tensor cores",
                   .misfit = only_for({Type::f32})});
  return steps;
}

}  // namespace cudalab::matmul
