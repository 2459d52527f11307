// Stands before a search for races in an unoptimised build, and hides the loads of shared memory that only fetch what
// the same thread has just stored.
//
// An optimiser removes those. They can go wrong only if another thread stores something else, and that is found as a
// race between the two stores. So `n = blockDim.x; use(n);` passes whether or not the variable is optimised away.
#pragma once

#include <array>
#include <cstdint>
#include <unordered_set>

#include "device/sim/exec/observer.hpp"

namespace cudalab::sim {

class WithoutOwnLoads final : public Observer {
 public:
  explicit WithoutOwnLoads(Observer& races) : races_(&races) {}

  [[nodiscard]] Events events() const override { return Event::blocks | Event::accesses | Event::barriers; }
  void block_started(const Block& block) override;
  void block_ended(const Block& block, bool finished) override { races_->block_ended(block, finished); }
  void access(const Warp& warp, const Access& access) override;
  void barrier(const Block& block, int number, Mask arrived_warps, Mask waiting_warps) override;
  void synchronization(const Warp& warp, const Synchronization& what) override;
  void signal(const Warp& warp, const Signal& signal) override;
  void background_access(const Warp& warp, const BackgroundAccess& access) override {
    races_->background_access(warp, access);
  }

 private:
  // After any synchronisation, another thread may rightly have stored.
  void forget(Mask warps);

  Observer* races_;
  std::array<std::unordered_set<std::uint64_t>, warp_size> stored_;  // by warp: each store's address, size and lane
};

}  // namespace cudalab::sim
