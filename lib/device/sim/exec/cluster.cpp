// Blocks that run together as a cluster.

#include "device/sim/exec/block.hpp"

namespace cudalab::sim {

std::int64_t block_of(const GridState& grid, std::int64_t cluster, int rank) {
  const Shape& sides = grid.cluster;
  if (sides == Shape{}) return cluster;
  const Shape outer = index_in(divided(grid.grid, sides), cluster);
  const Shape inner = index_in(sides, rank);
  const std::int64_t row = (outer.z * sides.z + inner.z) * grid.grid.y + outer.y * sides.y + inner.y;
  return row * grid.grid.x + outer.x * sides.x + inner.x;
}

std::int64_t cluster_of(const GridState& grid, std::int64_t block) {
  const Shape& sides = grid.cluster;
  const Shape place = index_in(grid.grid, block);
  const Shape clusters = divided(grid.grid, sides);
  return (place.z / sides.z * clusters.y + place.y / sides.y) * clusters.x + place.x / sides.x;
}

void Block::lead(Block& follower) {
  follower.leader_ = this;
  follower.rank_ = static_cast<int>(cluster_.size());
  cluster_.push_back(&follower);
}

// An index that runs below zero names no other block.
SharedPlace Block::locate(std::uint32_t shared_address) const {
  const int above = static_cast<std::int32_t>(shared_address) >> shared_address_bits;
  if (above <= 0 || !grid().kernel.has_pipelines) return {rank_, shared_address};
  return {above - 1, shared_address % (1U << shared_address_bits)};
}

bool Block::give_followers_turns() {
  bool ran = false;
  for (Block* follower : std::span(cluster_).subspan(1)) {
    const std::int64_t before = follower->work;
    follower->tainted = tainted;
    ran = follower->take_turn() || ran;
    work += follower->work - before;
    progress_ += std::exchange(follower->progress_, 0);
    changes_ += std::exchange(follower->changes_, 0);
    spins_ += std::exchange(follower->spins_, 0);
    tainted = follower->tainted;
    listens_to_grid_ = listens_to_grid_ || follower->listens_to_grid_;
  }
  return ran;
}

}  // namespace cudalab::sim
