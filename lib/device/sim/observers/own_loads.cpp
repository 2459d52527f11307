#include "device/sim/observers/own_loads.hpp"

#include "device/sim/exec/block.hpp"
#include "device/sim/observers/races.hpp"

namespace cudalab::sim {

void WithoutOwnLoads::forget(Mask warps) {
  for (const int warp : EachLane{warps}) stored_.at(warp).clear();
}

void WithoutOwnLoads::block_started(const Block& block) {
  forget(all_lanes);
  races_->block_started(block);
}

void WithoutOwnLoads::access(const Warp& warp, const Access& access) {
  Access others = access;
  if (access.use.effect == Effect::update || is_signal(access, warp)) {
    forget(lane_bit(warp.index()));
  } else if (access.space == Space::shared && access.rank < 0) {
    std::unordered_set<std::uint64_t>& stored = stored_.at(warp.index());
    for (const int lane : EachLane{access.lanes}) {
      const std::uint64_t key = access.address(lane) << 16 | std::uint64_t{access.use.bytes} << 8 | lane;
      if (access.use.effect == Effect::store) stored.insert(key);
      if (access.use.effect == Effect::load && stored.contains(key)) others.lanes &= ~lane_bit(lane);
    }
  }
  if (others.lanes != 0) races_->access(warp, others);
}

void WithoutOwnLoads::barrier(const Block& block, int number, Mask arrived_warps, Mask waiting_warps) {
  forget(arrived_warps);
  races_->barrier(block, number, arrived_warps, waiting_warps);
}

void WithoutOwnLoads::synchronization(const Warp& warp, const Synchronization& what) {
  forget(lane_bit(warp.index()));
  races_->synchronization(warp, what);
}

void WithoutOwnLoads::signal(const Warp& warp, const Signal& signal) {
  forget(lane_bit(warp.index()));
  races_->signal(warp, signal);
}

}  // namespace cudalab::sim
