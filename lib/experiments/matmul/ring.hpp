// What the plans share whose kernels fill a ring of stages by TMA and multiply by wgmma. See kernels/ring.cuh.
#pragma once

#include "core/units.hpp"
#include "experiments/matmul/tiling.hpp"

namespace cudalab::matmul {

inline constexpr std::int64_t warpgroup_threads = 128;
inline constexpr std::int64_t most_ring_bytes = 227 * kib;  // with whatever else a block keeps beside its ring

void require_hopper(const Planner& planner);

// The depth of a step, which is one row of a box.
std::int64_t ring_depth(Type operand);

// A producer, the consumers, and a ring that has as many stages as fit beside `other_bytes`, unless the tile says.
// Throws Skip for a tile that wgmma cannot take.
Block ring_block(Tile tile, Type operand, std::int64_t other_bytes = 0);

// For a kernel that heeds STARTS_EARLY and clears its spare rows: it starts beside the copying of ragged operands, and
// loads no more rows than A has.
void trim_waits(Block& block, const Operands& given);

Kernel ring_kernel(Planner& planner, const std::string& name, const Block& block, Type operand,
                   const Constants& more = {});

// The launch so far: the maps of A and B, after whatever copies those need.
Launch launch_on_maps(Planner& planner, Plan& plan, const Kernel& kernel, const Block& block, const Shape& grid);

}  // namespace cudalab::matmul
