// One block: its warps, its shared memory and its barriers. One object runs block after block.
//
// The blocks of a cluster take turns. The first runs them all, and answers for their work and their progress.
#pragma once

#include <array>
#include <deque>
#include <string>

#include "device/sim/exec/warp.hpp"
#include "device/sim/exec/watchdog.hpp"
#include "device/sim/exec/worker.hpp"

namespace cudalab::sim {

// The modes of a barrier instruction. Its inputs are the barrier's number, a count of threads and a predicate.
enum class BarrierKind : std::uint8_t { sync, arrive, count_true, all_true, any_true };

class Block {
 public:
  enum class Outcome {
    finished,
    waiting,   // for another block, as it seems
    hung,      // for certain, unless memory changes
    idle,      // it has gone on for long without progress, and may yet end
    too_long,  // it has used up the budget for one block
  };

  explicit Block(Worker& worker);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  // Makes `follower` the next block of this one's cluster.
  void lead(Block& follower);

  void start(std::int64_t number, const Observers& observers);

  // A patient block does not give up waiting until it is sure that it waits in vain.
  Outcome run(bool patient = false);

  // Whether a block that hangs could still be freed by another.
  [[nodiscard]] bool listens_to_grid() const { return listens_to_grid_; }
  void report_hang(const std::string& why = {});

  // Where a block that does not end is running.
  [[nodiscard]] std::optional<Actor> culprit() const;

  [[nodiscard]] Worker& worker() const { return *worker_; }
  [[nodiscard]] GridState& grid() const { return *grid_; }
  [[nodiscard]] const Observers& observers() const { return *observers_; }
  [[nodiscard]] const std::deque<Warp>& warps() const { return warps_; }
  [[nodiscard]] std::deque<Warp>& warps() { return warps_; }
  [[nodiscard]] const std::vector<Block*>& cluster() const { return leader_->cluster_; }
  [[nodiscard]] Block& peer(int rank) const { return *cluster()[rank]; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] SharedPlace locate(std::uint32_t shared_address) const;  // the rank may be none of the cluster's
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const Shape& place() const { return place_; }
  [[nodiscard]] std::int64_t progress() const { return progress_; }
  [[nodiscard]] Actor actor(int thread, std::uint32_t site) const { return {number_, thread, site, tainted, work}; }
  [[nodiscard]] std::byte* shared_memory() { return reinterpret_cast<std::byte*>(shared_.data()); }
  [[nodiscard]] std::uint32_t shared_bytes() const {
    return static_cast<std::uint32_t>(grid_->kernel.dynamic_shared_offset + grid_->dynamic_shared_bytes);
  }

  void report(const Fault& fault) const;

  // Returns the barrier's number.
  int arrive(const Warp& warp, const Instruction& instruction, Mask lanes);

  // Reading it makes time pass ever faster, so that a kernel that waits for the clock soon ends.
  std::uint64_t read_clock();

  void note_exit() { ++progress_; }
  void note_change() { ++changes_; }
  void note_spin() { ++spins_; }
  void note_listening() { listens_to_grid_ = true; }

  // Only a block that has run for long is suspected of hanging, so only such a block keeps this record.
  [[nodiscard]] bool remembers_addresses() const { return work >= grid_->idle_budget >> 4; }
  void note_address(Address address) {
    if (remembers_addresses()) remember_sector(address);
  }

  std::int64_t work = 0;
  bool tainted = false;
  std::string failed_assertions;
  Extent tile_scratch;                // through which cooperative groups' large tiles talk, in an order of their own
  std::optional<int> copying_thread;  // is at fault for what a bulk copy does in any lane

 private:
  struct Barrier {
    int expected = 0;  // threads; zero for all that have not ended
    int passed = 0;    // arrived without waiting
    Mask passed_warps = 0;
    const Instruction* first_reached = nullptr;
    bool one_instruction = true;  // all that wait do so there
    std::uint32_t voters = 0;     // at a barrier that reduces a predicate
    std::uint32_t true_votes = 0;
  };

  [[nodiscard]] bool is_running() const;
  bool take_turn();
  void finish();

  // In cluster.cpp.
  bool give_followers_turns();

  // In waits.cpp.
  [[nodiscard]] bool has_waits() const;
  bool time_out_waits();
  bool report_waits();

  bool release_barriers();
  void release(int barrier, Mask waiting_warps);
  void remember_sector(Address address);
  void check_same_barrier(int barrier);
  void report_deadlock();
  [[nodiscard]] std::uint64_t fingerprint() const;

  Worker* worker_;
  GridState* grid_;
  const Observers* observers_ = nullptr;
  Block* leader_ = this;
  std::vector<Block*> cluster_{this};
  int rank_ = 0;
  std::int64_t number_ = 0;
  Shape place_;
  std::deque<Warp> warps_;
  std::vector<Slot> shared_;  // aligned as vectors are
  std::array<Barrier, 16> barriers_;
  std::uint32_t barriers_in_use_ = 0;

  Watchdog watchdog_;
  std::int64_t progress_ = 0;
  std::int64_t changes_ = 0;
  std::int64_t grid_changes_seen_ = 0;
  std::int64_t spins_ = 0;
  std::uint64_t clock_reads_ = 0;
  bool listens_to_grid_ = false;
  std::vector<bool> sectors_seen_;
};

}  // namespace cudalab::sim
