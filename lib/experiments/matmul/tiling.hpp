// How the tuned variants choose a kernel and a tile for a problem.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "experiments/matmul/operands.hpp"
#include "harness/plan.hpp"

namespace cudalab::matmul {

struct Costs;

// The value of --method. `tiles` is the variant's own kernel, over work items; the others are kernels/direct.cu and
// kernels/deep.cu.
enum class Method { tiles, direct, deep };
std::vector<std::string> method_names();

// The values of the tuning flags, --method and --split-k aside.
struct Tile {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t stages = 0;
  std::int64_t cluster = 1;  // blocks that work together, one above the other

  bool operator==(const Tile&) const = default;
};

// What a kernel makes of a tile.
struct Block {
  Method method = Method::tiles;
  const Costs* costs = nullptr;
  Tile tile;
  std::int64_t threads = 0;
  std::int64_t working_warps = 0;  // those that multiply
  std::int64_t registers = 0;      // that each thread is allowed
  std::int64_t shared_bytes = 0;
  std::int64_t warp_m = 0;  // the sums that one reading of the operands from shared memory serves
  std::int64_t warp_n = 0;
  std::int64_t groups = 1;          // of warps, each with its own sums
  std::int64_t store_boxes = 0;     // from which each warp has TMA store its sums
  std::int64_t a_box_rows = 64;     // that TMA loads at a time
  std::int64_t row_alignment = 16;  // bytes, short of which fetching a row is slower
  bool widens_a = false;            // whether a copy is made first, if the rows are not whole chunks
  bool widens_b = false;
  bool starts_early = false;  // beside the launch that makes those copies; see kernels/early_start.cuh
};

struct Tiling {
  Block block;
  std::int64_t blocks_per_sm = 0;
  std::int64_t whole_tiles = 0;
  std::int64_t shared_tiles = 0;
  std::int64_t ways = 1;  // blocks for each shared tile

  [[nodiscard]] std::int64_t work_items() const { return whole_tiles + shared_tiles * ways; }
};

// The flags that shape a tile, for Variant::tuned_by.
std::vector<std::string> tiling_flags();

// The tile with the values that the user gave in place of its own.
Tile with_flags(const Params& params, const Tile& tile);

// Whether to consider a method: the one that --method names, or else `tiles` once any other tuning flag is given.
bool considers(const Planner& planner, Method method);

// Each way to share the tiles of a last wave (kernels/work_items.cuh), for these tiles as the user's flags leave them.
// Throws Skip for values that the kernel cannot take.
std::vector<Tiling> work_item_tilings(const Planner& planner, std::span<const Tile> tiles,
                                      Block (*block_for)(const Tile&, const Operands&));

// The one that should finish first. Its values are reported as chosen, unless the user gave them.
Tiling choose_tiling(Planner& planner, const std::vector<Tiling>& tilings);

// Zero for a block that does not fit.
std::int64_t blocks_per_sm(const DeviceSpec& spec, const Block& block);

// TILE_M, TILE_N, TILE_K, STAGES and CLUSTER.
Constants constants_of(const Tile& tile);

// Those, and THREADS, BLOCKS_PER_SM, WARP_M and WARP_N, for a kernel in which each warp has a tile of its own.
Constants constants_of(const Tiling& tiling);

// Throws Skip unless the tile's sides are powers of two, in the range that such kernels take.
void require_powers_of_two(const Tile& tile);

// Adds `launch`, with a Split as its last argument, and then the sum of the parts if any tiles were shared.
void launch_work_items(Planner& planner, Plan& plan, Launch launch, const Tiling& tiling);

// The launch of `kernel(a, b, c, m, n, k, split)` with a block for each work item, ready for launch_work_items.
Launch block_per_work_item(const Kernel& kernel, const Tiling& tiling, const Operands& given);

}  // namespace cudalab::matmul
