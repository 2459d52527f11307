// In an unoptimised build: which loads only fetch what the same thread has just stored.
//
// An optimiser removes those. They can go wrong only if another thread stores something else, and that is found as a
// race between the two stores. So `n = blockDim.x; use(n);` passes whether or not the variable is optimised away.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_set>

#include "device/sim/exec/observer.hpp"

namespace cudalab::sim {

class OwnStores {
 public:
  // The lanes of an access to shared memory that are not such loads.
  Mask others(int warp, const Access& access) {
    std::unordered_set<std::uint64_t>& stored = stored_.at(warp);
    Mask lanes = access.lanes;
    for (const int lane : EachLane{access.lanes}) {
      const std::uint64_t key = access.address(lane) << 16 | std::uint64_t{access.use.bytes} << 8 | lane;
      if (access.use.effect == Effect::store) stored.insert(key);
      if (access.use.effect == Effect::load && stored.contains(key)) lanes &= ~lane_bit(lane);
    }
    return lanes;
  }

  // After any synchronisation, another thread may rightly have stored.
  void forget(Mask warps) {
    for (const int warp : EachLane{warps}) stored_.at(warp).clear();
  }

 private:
  std::array<std::unordered_set<std::uint64_t>, warp_size> stored_;
};

}  // namespace cudalab::sim
