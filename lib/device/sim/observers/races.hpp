// Watches one block for races, and for reads of shared memory that nothing wrote. The shared memory of a kernel
// with pipelines is left to hopper/pipeline_races.hpp.
#pragma once

#include "device/sim/observers/global_history.hpp"

namespace cudalab::sim {

// Whether the access is to a flag or a lock, which threads use without order on purpose.
bool is_signal(const Access& access, const Warp& warp);

class RaceObserver final : public Observer {
 public:
  // While `postponed` points to a log, accesses to global memory go there, to be judged later.
  RaceObserver(GlobalHistory& global, VisitLog* const& postponed, Observer& log, ClusterTimes& cluster)
      : global_(&global), postponed_(&postponed), log_(&log), cluster_(&cluster), ordering_(global.publications) {}

  [[nodiscard]] Events events() const override { return Event::blocks | Event::accesses | Event::barriers; }
  void block_started(const Block& block) override;
  void access(const Warp& warp, const Access& access) override;
  void barrier(const Block& block, int number, Mask arrived_warps, Mask waiting_warps) override;
  void synchronization(const Warp& warp, const Synchronization& what) override;
  void signal(const Warp& warp, const Signal& signal) override;

 private:
  // The common read of shared memory is of what was written before the last barrier. It waits in a list until a write
  // comes. Most often a barrier comes first, and it can be forgotten.
  struct SettledRead {
    SettledRead(const Visit& of, const Access& access)
        : offsets(access.pattern->offsets), visit(of), base(access.base) {}
    PerLane<std::int32_t> offsets;
    Visit visit;
    std::uint64_t base;
  };

  [[nodiscard]] Visit visit_of(const Warp& warp, const Access& access) const;
  void order_around(const Warp& warp, const Access& access);
  void visit_global(const Warp& warp, const Access& access);
  void visit_shared(const Warp& warp, const Access& access);
  bool is_settled(const Access& access);
  void record_settled_reads();
  void check_written(const Warp& warp, const Access& access);

  GlobalHistory* global_;
  VisitLog* const* postponed_;
  Observer* log_;
  ClusterTimes* cluster_;
  Ordering ordering_;

  History shared_;
  std::uint32_t last_barrier_ = 0;
  std::vector<SettledRead> settled_reads_;
  std::vector<std::uint32_t> full_rows_;  // the start of the last block that is known to have written all of each row
  std::vector<Conflict> found_;
};

}  // namespace cudalab::sim
