// One warp: its registers, and the paths that its lanes are on.
//
// Lanes that branch apart become separate paths, and paths that reach the same instruction join again. The path that
// is least far along runs first, which brings them together as early as a GPU would. A path that spins on memory
// steps aside for the others, as threads may from compute capability 7.0 on.
#pragma once

#include <memory>
#include <vector>

#include "device/sim/exec/observer.hpp"

namespace cudalab::sim {

// The most that one lane moves with one instruction.
using Payload = std::array<std::byte, 32>;

// One call of a function, shared by the lanes that made it together.
struct Frame {
  const Routine* routine = nullptr;
  std::vector<Slot> slots;
  std::uint32_t local_base = 0;
  Frame* caller = nullptr;
  Mask lanes = 0;  // that have yet to return
  std::uint32_t call_pc = 0;
  int depth = 0;
};

struct Path {
  enum class State : std::uint8_t { ready, stepped_aside, at_barrier, at_collective, waiting };

  std::uint32_t pc = 0;
  Mask lanes = 0;
  Frame* frame = nullptr;
  std::uint32_t rank = 0;
  State state = State::ready;
  int barrier = 0;
};

// Carries out the calls of a straight run. It goes on to further runs for as long as the path's lanes stay together,
// its rank is under `limit` and the block's work under `until`. Returns the last one's last instruction.
using RunAhead = const Instruction& (*)(Warp& warp, const StraightRun& run, Path& path, std::uint32_t limit,
                                        std::int64_t until);

// A cp.async that has been started and not yet awaited.
struct PendingCopy {
  int lane = 0;
  std::uint32_t group = 0;
  Extent bytes;
  std::uint32_t pc = 0;
  Payload value;
};

class Warp {
 public:
  Warp(Block& block, int index);

  Warp(const Warp&) = delete;
  Warp& operator=(const Warp&) = delete;

  void start();

  // Runs until every path waits or has ended, or for a slice of work. False when it could do nothing.
  bool run();

  [[nodiscard]] Block& block() const { return *block_; }
  [[nodiscard]] const DecodedKernel& kernel() const { return *kernel_; }
  [[nodiscard]] int index() const { return index_; }
  [[nodiscard]] int thread(int lane) const { return index_ * warp_size + lane; }
  [[nodiscard]] Mask live() const { return live_; }
  [[nodiscard]] const std::vector<Path>& paths() const { return paths_; }
  [[nodiscard]] std::uint64_t fingerprint() const;

  // Lets the paths at that barrier go on, with what a reducing barrier has counted.
  void leave_barrier(int barrier, std::uint32_t threads, std::uint32_t true_votes);

  // In waits.cpp. Runs the instructions whose wait is over, and returns whether there were any.
  bool end_waits(bool time_out);
  void add_obstacles(std::vector<std::pair<Actor, Obstacle>>& obstacles);

  // For instructions.
  [[nodiscard]] const Slot& in(const Operand& operand) const { return banks_[operand.bank][operand.index]; }
  [[nodiscard]] Slot& out(const Operand& operand) const { return slots_[operand.index]; }
  [[nodiscard]] const Slot& in(SlotOffset offset) const {
    return *reinterpret_cast<const Slot*>(reinterpret_cast<const std::byte*>(banks_[offset.bank]) + offset.bytes);
  }
  [[nodiscard]] Slot& out(SlotOffset offset) const {
    return *reinterpret_cast<Slot*>(reinterpret_cast<std::byte*>(slots_) + offset.bytes);
  }
  [[nodiscard]] const Frame& frame() const { return *frame_; }
  [[nodiscard]] const PerLane<std::uint32_t>& thread_index(int axis) const { return thread_index_.at(axis); }
  [[nodiscard]] std::byte* local_memory(int lane) { return local_.data() + lane * local_pitch_; }
  [[nodiscard]] std::int64_t local_pitch() const { return local_pitch_; }
  [[nodiscard]] std::uint32_t local_bytes() const { return frame_->local_base + frame_->routine->frame_bytes; }
  void synchronize(const Synchronization& what) const;
  void signal(const Signal& signal) const;
  [[nodiscard]] bool has_polled() const { return polled_; }
  void note_poll() { polled_ = true; }
  void end_lanes(Mask lanes) { ending_ |= lanes; }  // at the end of this call

  std::vector<PendingCopy> pending_copies;
  PerLane<std::uint32_t> closed_groups{};  // only differences matter
  Mask read_absent_lanes = 0;              // those lanes of the shuffle or vote in hand whose result is undefined

  struct Pipeline {
    Mask at_cluster_barrier = 0;  // in the phase that is open
    Mask owe_cluster_wait = 0;
    std::uint32_t product_groups = 0;  // that it has committed
  } pipeline;

 private:
  void enter(Frame& frame);
  const Instruction& run_straight(Path& path, std::uint32_t limit, std::int64_t until);
  void run_path(Path path, std::int64_t until);
  [[nodiscard]] std::uint32_t next_rank(const Path& path) const;
  [[nodiscard]] Mask guarded(const Instruction& instruction, Mask lanes) const;
  void before_step(const Instruction& instruction, Mask present, Mask lanes) const;
  void after_step(const Instruction& instruction, Mask lanes);
  void note_branch(const Instruction& instruction, bool diverged) const;
  void add(const Path& path);
  void add_at(std::uint32_t pc, Mask lanes, Frame* frame);
  void add_after_jump(const Instruction& from, std::uint32_t pc, Mask lanes, Frame* frame);
  void change_course(Path& path, const Instruction& instruction, Mask lanes);
  void branch(const Path& path, const Instruction& instruction, Mask lanes);
  void exit(Mask lanes);

  // In collectives.cpp.
  [[nodiscard]] Mask members_of(const Instruction& instruction, Mask lanes) const;
  bool release_collective();
  void run_together(const std::vector<Path>& group);

  // In waits.cpp.
  void wait(Path path);
  bool try_to_pass(const Path& path, bool time_out);

  // In calls.cpp.
  void call(const Path& path, const Instruction& instruction, Mask lanes);
  void call_routine(const Path& path, const Routine& routine, Mask lanes);
  void return_from(const Path& path, Mask lanes);
  void reserve_frame(const Frame& frame, Mask lanes);

  Block* block_;
  const DecodedKernel* kernel_;
  int index_;
  Mask threads_;
  Mask live_ = 0;
  std::vector<Path> paths_;
  std::vector<Path> rejoining_;  // kept for its memory
  Frame root_;
  std::vector<std::unique_ptr<Frame>> calls_;
  std::vector<std::byte> local_;
  std::int64_t local_pitch_ = 0;
  std::array<PerLane<std::uint32_t>, 3> thread_index_{};

  Mask (*true_lanes_)(const PerLane<std::uint32_t>&);
  RunAhead run_ahead_;
  Frame* frame_ = nullptr;
  Slot* slots_ = nullptr;
  std::array<const Slot*, 2> banks_{};  // by Operand::Bank

  bool followed_ = false;  // step by step
  bool polled_ = false;
  bool waits_ = false;
  Mask spinning_ = 0;
  int spins_ = 0;
  Mask ending_ = 0;
};

}  // namespace cudalab::sim
