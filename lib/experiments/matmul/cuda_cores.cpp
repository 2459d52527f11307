// The f32 ladder, which stays on the ordinary arithmetic units.

#include <array>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "experiments/matmul/bands.hpp"
#include "experiments/matmul/ladder.hpp"
#include "experiments/matmul/tiling.hpp"

namespace cudalab::matmul {
namespace {

Kernel kernel_of(Bench& bench, const std::string& name, const Constants& constants) {
  return bench.kernel(textf("matmul/{}.cu", name), "matmul_" + name, constants);
}

// A variant with a square block of --tile threads a side.
Variant thread_per_output(const std::string& name, const std::string& idea) {
  const auto plan = [name](Bench& bench) {
    const std::int64_t tile = bench.count("tile");
    const int limit = bench.spec().max_threads_per_block;
    if (tile * tile > limit) {
      throw Skip(textf("--tile {} needs {} threads per block; this device allows {}. The largest is --tile {}.", tile,
                       tile * tile, limit, static_cast<int>(std::sqrt(limit))));
    }
    return block_per_tile(bench, kernel_of(bench, name, {{"TILE", tile}}), {tile, tile}, {tile, tile});
  };
  return {.name = name, .idea = idea, .plan = plan, .tuned_by = {"tile"}};
}

Variant fixed_tile(const std::string& name, const std::string& idea, int side, int threads) {
  const auto plan = [=](Bench& bench) {
    const Kernel kernel = kernel_of(bench, name, {{"TILE_M", side}, {"TILE_N", side}, {"THREADS", threads}});
    return block_per_tile(bench, kernel, {threads}, {side, side});
  };
  return {.name = name, .idea = idea, .plan = plan};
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
  };
  for (Variant& step : steps) step.misfit = only_for({Type::f32});
  return steps;
}

}  // namespace cudalab::matmul
