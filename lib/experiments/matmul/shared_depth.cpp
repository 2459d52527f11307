#include "experiments/matmul/shared_depth.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "experiments/matmul/cost.hpp"
#include "experiments/matmul/ring.hpp"

namespace cudalab::matmul {
namespace {

constexpr std::int64_t largest_cluster = 8;
constexpr std::int64_t padding = 8;  // of a row of B or of the sums, in elements

struct DirectLayout {
  std::int64_t m;
  std::int64_t n;
  std::int64_t step_bytes;  // along k
  std::int64_t stages;
  std::int64_t warp_m;
  std::int64_t warp_n;
  std::int64_t groups;
  std::int64_t registers;
};

// clang-format off
constexpr DirectLayout on_cuda_cores[] = {
    //  tile   step stages    warp  groups registers
    { 16,  32,  256,     4,  16, 32,     4,       80},
    { 16,  32,  512,     3,  16, 32,     8,       80},
    { 16, 128,  128,     4,  16, 64,     4,      128},
    { 32,  32,  256,     4,  32, 32,     8,      128},
    { 32,  64,  128,     3,  16, 32,     1,       64},
    { 32,  64,  128,     4,  32, 64,     4,      168},
    { 48,  64,  128,     3,  24, 64,     2,      128},
    { 64,  32,  128,     4,  32, 32,     4,      128},
    { 64,  64,  128,     3,  32, 32,     1,       96},
    { 64,  64,  128,     4,  32, 64,     4,      255},
};
constexpr DirectLayout on_tensor_cores[] = {
    { 16,  32,  256,     4,  16, 16,     4,       64},
    { 32,  32,  256,     4,  16, 32,     4,       80},
    { 32,  64,  128,     4,  16, 32,     1,       64},
    { 32,  64,  256,     3,  32, 32,     4,      128},
    { 32, 128,  128,     4,  32, 32,     1,       96},
    { 64,  32,  256,     3,  16, 32,     2,       80},
    { 64,  64,   64,     3,  32, 32,     1,       80},
    { 64,  64,  128,     4,  32, 32,     2,      128},
    { 64, 128,   64,     3,  32, 32,     1,       64},
    { 64, 128,  128,     3,  32, 32,     1,       80},
    {128,  64,  128,     3,  32, 32,     1,       80},
};
// clang-format on

// A block that has fewer steps than stages leaves the rest of the shared memory to others.
Block direct_block(const DirectLayout& layout, const Operands& given, std::int64_t ways) {
  const std::int64_t bytes = given.element_bytes();
  const Tile tile{layout.m, layout.n, layout.step_bytes / bytes, layout.stages};
  const std::int64_t warps = tile.m / layout.warp_m * (tile.n / layout.warp_n) * layout.groups;
  const std::int64_t steps = ceil_div(ceil_div(given.k, ways), tile.k);
  const std::int64_t stage_bytes = tile.m * (layout.step_bytes + chunk_bytes) + tile.k * (tile.n + padding) * bytes;
  const std::int64_t sum_bytes = layout.groups * tile.m * (tile.n + padding) * element_bytes(ElementType::f32);
  return {.method = Method::direct,
          .costs = given.type == Type::f32 ? &direct_fma_costs : &direct_mma_costs,
          .tile = tile,
          .threads = warps * warp_size,
          .working_warps = warps,
          .registers = layout.registers,
          .shared_bytes = std::max(std::min(steps, tile.stages) * stage_bytes, sum_bytes),
          .warp_m = layout.warp_m,
          .warp_n = layout.warp_n,
          .groups = layout.groups};
}

std::vector<Block> direct_blocks(const Operands& given, std::int64_t ways) {
  using Layouts = std::span<const DirectLayout>;
  std::vector<Block> blocks;
  for (const DirectLayout& layout : given.type == Type::f32 ? Layouts(on_cuda_cores) : Layouts(on_tensor_cores))
    blocks.push_back(direct_block(layout, given, ways));
  return blocks;
}

std::vector<Block> deep_blocks(const Operands& given, std::int64_t /*ways*/) {
  constexpr std::int64_t other_registers = 32;
  const std::int64_t k = ring_depth(given.type);
  std::vector<Tile> tiles{{64, 64, k, 4}, {64, 64, k, 8}, {64, 128, k, 4}, {128, 64, k, 8}, {128, 128, k, 6}};
  // These leave no registers for the factors of tf32.
  if (given.type != Type::tf32) tiles.insert(tiles.end(), {{128, 128, k, 3}, {128, 256, k, 4}});

  std::vector<Block> blocks;
  for (const Tile& tile : tiles) {
    Block& block = blocks.emplace_back(ring_block(tile, given.type));
    block.method = Method::deep;
    block.costs = &deep_costs;
    trim_waits(block, given);
    block.threads = (block.working_warps + 1) * warp_size;
    block.registers = tile.m * tile.n / (block.working_warps * warp_size) + other_registers;
  }
  return blocks;
}

std::vector<std::int64_t> ways_to_try(const Planner& planner) {
  const bool has_clusters = planner.spec().architecture == 90;
  if (planner.params()["split_k"].is_null())
    return has_clusters ? std::vector<std::int64_t>{1, 2, 3, 4, 6, 8} : std::vector<std::int64_t>{1};
  const std::int64_t ways = planner.count("split_k");
  if (ways > 1 && !has_clusters) {
    throw Skip(
        "this method shares k among the blocks of a cluster, which needs compute capability 9.0. Try --split-k 1.",
        ExitCode::unavailable);
  }
  if (ways > largest_cluster) {
    throw Skip(textf("this method shares k among the blocks of a cluster, so --split-k stops at {}.", largest_cluster));
  }
  return {ways};
}

[[noreturn]] void refuse_tile(const std::vector<Block>& blocks) {
  std::vector<std::string> names;
  for (const Block& block : blocks) {
    const Tile& tile = block.tile;
    const std::string name = textf("{}x{}x{} in {}", tile.m, tile.n, tile.k, tile.stages);
    if (names.empty() || names.back() != name) names.push_back(name);
  }
  throw Skip(textf("this method has no such tile. It has {} stages.", join_in_prose(names, "and")));
}

void add_tilings(const Planner& planner, std::vector<Block> (*blocks_for)(const Operands&, std::int64_t),
                 std::vector<Tiling>& tilings) {
  const Operands given = operands(planner);
  const std::size_t before = tilings.size();
  for (const std::int64_t ways : ways_to_try(planner)) {
    for (const Block& block : blocks_for(given, ways)) {
      if (with_flags(planner.params(), block.tile) != block.tile) continue;
      // A warpgroup without a row of C would only multiply zeros.
      const bool too_tall = block.method == Method::deep && block.tile.m > round_up(given.m, 64);
      if (too_tall && planner.params()["method"].is_null()) continue;
      const std::int64_t down = ceil_div(given.m, block.tile.m);
      tilings.push_back({.block = block,
                         .blocks_per_sm = down <= planner.spec().max_grid.y ? blocks_per_sm(planner.spec(), block) : 0,
                         .shared_tiles = down * ceil_div(given.n, block.tile.n),
                         .ways = ways});
    }
  }
  if (tilings.size() == before) refuse_tile(blocks_for(given, 1));
}

Launch launch_direct(Planner& planner, const Tiling& tiling, const Shape& grid, Constants constants) {
  const Operands given = operands(planner);
  const Block& block = tiling.block;
  for (const auto& [name, value] : constants_of(tiling)) constants.set(name, value);
  // The limit on registers must not depend on how much shared memory this depth takes.
  constants.set("BLOCKS_PER_SM",
                std::max<std::int64_t>(planner.spec().registers_per_sm / block.registers / block.threads, 1));
  constants.set("TYPE", std::string(type_name(given.type)));
  constants.set("TENSOR_CORES", given.type != Type::f32);
  // One multiplication of a tensor core is 32 bytes deep, and a slice has two unless the step is too short.
  const bool two = given.type != Type::f32 && block.tile.k * given.element_bytes() > 64;
  constants.set("SLICE", (two ? 64 : 32) / given.element_bytes());
  constants.set("A_ALIGNED", given.in_chunks(given.k));
  constants.set("B_ALIGNED", given.in_chunks(given.n));
  return {.kernel = planner.kernel("matmul/direct.cu", "matmul_direct", constants),
          .grid = grid,
          .block = {block.threads},
          .shared_bytes = block.shared_bytes,
          .args = {given.a, given.b}};
}

}  // namespace

void add_shared_depth_tilings(const Planner& planner, std::vector<Tiling>& tilings) {
  if (considers(planner, Method::direct)) add_tilings(planner, direct_blocks, tilings);
  if (considers(planner, Method::deep) && type_of(planner.params()) != Type::f32)
    add_tilings(planner, deep_blocks, tilings);
  if (tilings.empty()) throw Skip("--method deep needs tensor cores. Try --method direct, or another --type.");
}

Plan plan_shared_depth(Planner& planner, const Tiling& tiling) {
  const Operands given = operands(planner);
  const Block& block = tiling.block;
  const Shape grid{ceil_div(given.n, block.tile.n) * tiling.ways, ceil_div(given.m, block.tile.m)};
  const Constants constants{{"WAYS", tiling.ways},
                            {"GROUPS", block.groups},
                            {"BLOCKS_PER_SM", std::max<std::int64_t>(tiling.blocks_per_sm, 1)},
                            {"C_ALIGNED", given.n % 4 == 0}};
  Plan plan;
  Launch launch =
      block.method == Method::direct
          ? launch_direct(planner, tiling, grid, constants)
          : launch_on_maps(planner, plan, ring_kernel(planner, "deep", block, given.type, constants), block, grid);
  launch.args.insert(launch.args.end(), {given.c, given.m, given.n, given.k});
  plan.steps.emplace_back(std::move(launch));
  return plan;
}

}  // namespace cudalab::matmul
