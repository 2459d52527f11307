// How `tuned` and `mma` choose a tile for a problem, and share out its last wave. See kernels/shares.cuh.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "experiments/matmul/operands.hpp"
#include "harness/plan.hpp"

namespace cudalab::matmul {

// The values of the tuning flags, --split-k aside.
struct Tile {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t stages = 0;
};

// What a kernel makes of a tile.
struct Block {
  Tile tile;
  std::int64_t warp_m = 0;
  std::int64_t warp_n = 0;
  std::int64_t registers = 0;  // that each thread is allowed
  std::int64_t shared_bytes = 0;
  double multiply_adds_per_clock = 0;  // of a busy SM; an estimate, which only ranks one choice against another

  [[nodiscard]] std::int64_t threads() const { return tile.m / warp_m * (tile.n / warp_n) * warp_size; }
};

struct Tiling {
  Block block;
  std::int64_t blocks_per_sm = 0;
  std::int64_t whole_tiles = 0;
  std::int64_t shared_tiles = 0;
  std::int64_t ways = 1;  // blocks for each shared tile
};

// The flags that choose_tiling reads, for Variant::tuned_by.
std::vector<std::string> tiling_flags();

// The candidate and the split that should finish first. The flags that the user gave override those of every
// candidate, and the others are reported as chosen. Throws Skip for values that the kernels cannot take.
Tiling choose_tiling(Bench& bench, std::span<const Tile> candidates, Block (*block_for)(const Tile&, const Operands&));

// TILE_M, TILE_N, TILE_K, STAGES, WARP_M, WARP_N, THREADS and BLOCKS_PER_SM.
Constants constants_of(const Tiling& tiling);

// Launches `kernel(a, b, c, m, n, k, split)`, and then adds up the parts if any tiles were shared.
std::vector<Step> launch_shares(Bench& bench, const Kernel& kernel, const Tiling& tiling, const Operands& given);

}  // namespace cudalab::matmul
