// The steps on tensor cores that are not particular to one chip.

#include <algorithm>
#include <array>

#include "experiments/matmul/bands.hpp"
#include "experiments/matmul/cost.hpp"
#include "experiments/matmul/ladder.hpp"
#include "experiments/matmul/repack.hpp"
#include "experiments/matmul/tiling.hpp"

namespace cudalab::matmul {
namespace {

Plan wmma(Planner& planner) {
  constexpr int side = 128;
  constexpr int threads = 256;
  const std::string type(type_name(type_of(planner.params())));
  if (type != "f16") planner.require_architecture(80, type);
  const Constants constants{{"TYPE", type}, {"TILE_M", side}, {"TILE_N", side}, {"THREADS", threads}};
  return block_per_tile(planner, planner.kernel("matmul/wmma.cu", "matmul_wmma", constants), {threads}, {side, side});
}

// At least four warps, each with as large a tile as its registers hold.
Block mma_block(const Tile& tile, const Operands& given) {
  require_powers_of_two(tile);
  const std::int64_t warp_m = std::min<std::int64_t>(tile.m / 2, 64);
  const std::int64_t warp_n = std::min<std::int64_t>(tile.n / 2, 64);
  const std::int64_t warps = tile.m / warp_m * (tile.n / warp_n);
  return {.costs = &mma_costs,
          .tile = tile,
          .threads = warps * warp_size,
          .working_warps = warps,
          .registers = warp_m * warp_n > 1024 ? 256 : 128,
          .shared_bytes = tile.stages * (tile.m + tile.n) * tile.k * given.element_bytes(),
          .warp_m = warp_m,
          .warp_n = warp_n,
          .widens_a = true,
          .widens_b = true};
}

Plan mma(Planner& planner) {
  planner.require_architecture(80, "mma.sync with cp.async");
  Operands given = operands(planner);
  const std::int64_t line = 128 / given.element_bytes();
  const std::array<Tile, 4> candidates{
      {{128, 128, line, 3}, {128, 128, line / 2, 3}, {64, 128, line, 3}, {64, 64, line, 3}}};
  const Tiling tiling = choose_tiling(planner, work_item_tilings(planner, candidates, mma_block));
  Constants constants = constants_of(tiling);
  constants.set("TYPE", std::string(type_name(given.type)));
  const Kernel kernel = planner.kernel("matmul/mma.cu", "matmul_mma", constants);

  Plan plan;
  const auto [a, b] = widened_operands(planner, plan);
  given.a = a.address;
  given.b = b.address;
  launch_work_items(planner, plan, block_per_work_item(kernel, tiling, given), tiling);
  return plan;
}

}  // namespace

std::vector<Variant> tensor_core_steps() {
  const auto misfit = only_for({Type::tf32, Type::f16, Type::bf16});
  return {
      {.name = "wmma",
       .idea = "tensor cores, through CUDA's warp matrix functions",
       .plan = wmma,
       .misfit = misfit,
       .geometry = block_per_tile_geometry()},
      {.name = "mma",
       .idea = "mma.sync, fed by ldmatrix from swizzled tiles that are copied asynchronously",
       .plan = mma,
       .tuned_by = tiling_flags(),
       .misfit = misfit},
  };
}

}  // namespace cudalab::matmul
