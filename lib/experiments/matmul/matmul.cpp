#include "experiments/matmul/matmul.hpp"

#include "experiments/matmul/ladder.hpp"
#include "experiments/matmul/operands.hpp"
#include "experiments/matmul/problem.hpp"
#include "experiments/matmul/tiling.hpp"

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
      {.name = "tile",
       .help = "Threads along each side of the square block in naive, coalesced and tiled",
       .preset = "32",
       .bounds = side},
      {.name = "method",
       .help =
           "Which kernel tuned and cluster use: tiles is their own, direct suits small and thin problems, and deep a "
           "small C (default: the variant chooses, or tiles once another of its choices is given)",
       .words = method_names()},
      {.name = "tile_m", .help = "Rows of C that a block computes (default: the variant chooses)", .bounds = side},
      {.name = "tile_n", .help = "Columns of C that a block computes (default: the variant chooses)", .bounds = side},
      {.name = "tile_k",
       .help = "Columns of A that a block loads in one step (default: the variant chooses)",
       .bounds = side},
      {.name = "stages",
       .help = "Steps whose tiles are in shared memory at once (default: the variant chooses)",
       .bounds = {.min = 2, .max = 16}},
      {.name = "cluster",
       .help = "Blocks that share each load of B, 1 or 2 (default: the variant chooses)",
       .bounds = {.max = 2}},
      {.name = "split_k",
       .help = "Blocks that each sum a part of k for one tile (default: the variant chooses)",
       .bounds = {.max = 1024}},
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
