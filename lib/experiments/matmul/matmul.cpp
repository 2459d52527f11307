#include "experiments/matmul/matmul.hpp"

#include "experiments/matmul/ladder.hpp"
#include "experiments/matmul/operands.hpp"
#include "experiments/matmul/problem.hpp"

namespace cudalab::matmul {
namespace {

std::vector<Flag> flags() {
  const Bounds extent{.max = max_extent};
  const Bounds side{.max = 1024};
  return {
      {.name = "m", .help = "Rows of A and C", .follows = "n", .bounds = extent},
      {.name = "n", .help = "Columns of B and C", .preset = "4096", .simulated_preset = "128", .bounds = extent},
      {.name = "k", .help = "Columns of A and rows of B", .follows = "n", .bounds = extent},
      {.name = "type",
       .help = "Element type; all but f32 use tensor cores",
       .preset = "f32",
       .words = {"f32", "tf32", "f16", "bf16"}},
      {.name = "tile", .help = "Side of the square block in the first three variants", .preset = "32", .bounds = side},
      {.name = "tile_m", .help = "Rows of C per block; the tuned variants otherwise choose", .bounds = side},
      {.name = "tile_n", .help = "Columns of C per block, likewise", .bounds = side},
      {.name = "tile_k", .help = "Depth of one step along k, likewise", .bounds = side},
      {.name = "stages", .help = "Steps held in shared memory at once, likewise", .bounds = {.min = 2, .max = 16}},
      {.name = "cluster", .help = "Blocks that share their loads of B, likewise", .bounds = {.max = 2}},
      {.name = "split_k", .help = "Blocks that share each tile's sum, likewise", .bounds = {.max = 1024}},
  };
}

std::vector<Variant> ladder() {
  const std::vector<std::vector<Variant>> parts{
      cuda_core_steps(),
      tensor_core_steps(),
      hopper_steps(),
      {cublas()},
  };
  std::vector<Variant> all;
  for (const std::vector<Variant>& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace

Experiment experiment() {
  return {.name = "matmul",
          .flags = flags(),
          .problem = problem,
          .ladder = ladder(),
          .columns = {{"gflop_per_s", "GFLOP/s", Unit::count},
                      {"vs_baseline", "vs cuBLAS", Unit::ratio},
                      {"error", "error", Unit::scientific}},
          .contract = Contract{{"m", "n", "k"}, {"ceil(n/bx) x ceil(m/by)", "16x16"}, [](const Params& params) {
                                 return Constants{{"TYPE", params["type"]}};
                               }}};
}

}  // namespace cudalab::matmul
