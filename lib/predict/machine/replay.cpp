#include "predict/machine/replay.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

namespace cudalab::predict {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

constexpr double jump_cycles = 7;          // to fetch from a branch's target
constexpr double barrier_cycles = 20;      // from the last arrival until the warps go on
constexpr double arrival_cycles = 2;       // the barrier unit takes 16 threads a clock
constexpr double turnaround_cycles = 300;  // from a block's end until the next has its place
constexpr double operand_window = 3;       // clocks in which an instruction's registers must be read
constexpr std::size_t memory_queue = 6;    // instructions of one scheduler that can wait for the load/store unit

struct Slot;

struct Warp {
  const Issue* next = nullptr;
  const Issue* end = nullptr;
  const Operation* operation = nullptr;  // of `next`
  double ready = never;
  double since = 0;  // the start of the wait that nothing has been blamed for yet
  std::array<double, sass::scoreboards> scoreboard{};
  std::array<std::uint32_t, sass::scoreboards> holder{};
  double last_access = 0;
  double copies_done = 0;
  std::deque<double> copy_groups;
  int barrier = -1;  // at which it waits
  std::size_t scheduler = 0;
  Slot* slot = nullptr;
  MemoryPath::Origin origin;
};

// A place for one block.
struct Slot {
  std::vector<Warp> warps;
  std::size_t number = 0;  // of its block, in the series
  double started = 0;
  double ended = 0;
  int live = 0;
  int waiting = 0;
  std::array<int, 16> arrived{};
  std::array<double, 16> last_arrival{};
};

struct Scheduler {
  std::vector<Warp*> warps;  // the oldest first
  Warp* last = nullptr;
  Warp* chosen = nullptr;  // to issue at `when`; null if that is to be looked into
  bool last_yields = false;
  double free = 0;
  double when = 0;
  std::array<double, pipe_count> pipe_free{};
  std::array<double, 2> bank_free{};
  std::array<double, memory_queue> queue{};
  std::size_t queued = 0;

  [[nodiscard]] double earliest(const Warp& warp) const {
    return std::max(warp.ready, pipe_free[static_cast<std::size_t>(warp.operation->holds)]);
  }

  void choose() {
    when = free;
    chosen = last;
    const bool last_can = last != nullptr && earliest(*last) <= free;
    if (last_can && !last_yields) return;
    double best = last_can ? std::nextafter(free, never) : never;
    for (Warp* warp : warps) {
      if (warp->ready >= best || (last_can && warp == last)) continue;
      const double time = earliest(*warp);
      if (time >= best) continue;
      best = time;
      chosen = warp;
      if (time <= free) break;
    }
    if (!last_can) when = std::max(best, free);
  }
};

class Sm {
 public:
  Sm(const Workload& work, const Reuse& reuse, std::span<const std::size_t> blocks, double share)
      : work_(work),
        reuse_(reuse),
        operations_(work.kernel.operations.data()),
        blocks_(blocks),
        memory_(work, reuse, share),
        start_cycles_(work.rates.block_start_ns * work.rates.clock_mhz / 1e3 / share),
        slots_(std::min<std::size_t>(blocks.size(), work.blocks_per_sm)),
        repeats_(work.routes.size()) {
    result_.costs.resize(work.kernel.operations.size());
    for (const std::size_t block : blocks) result_.issues += work.routes[block].issues;
  }

  Replay run() {
    for (Slot& slot : slots_) fill(slot, 0);
    const std::array marks{result_.issues / 5, result_.issues * 7 / 10};
    std::array<double, 2> times{};
    for (std::int64_t issued = 0;; ++issued) {
      Scheduler* first = schedulers_.data();
      for (Scheduler& scheduler : schedulers_) {
        if (scheduler.chosen == nullptr) scheduler.choose();
        if (scheduler.when < first->when) first = &scheduler;
      }
      if (first->when == never) break;
      if (issued == marks[0]) times[0] = first->when;
      if (issued == marks[1]) times[1] = first->when;
      issue(*first);
    }
    result_.cycles = std::max(result_.cycles, memory_.drained());
    result_.pace = (times[1] - times[0]) / static_cast<double>(std::max<std::int64_t>(marks[1] - marks[0], 1));
    result_.pace_of_blocks =
        steady_issues_ > 0 ? steady_cycles_ / steady_issues_ / static_cast<double>(slots_.size()) : result_.pace;
    return std::move(result_);
  }

 private:
  // Blocks with nothing to issue pass straight through.
  void fill(Slot& slot, double now) {
    for (; slot.live == 0 && next_block_ < blocks_.size(); ++next_block_) {
      const double start = std::max(now, next_start_);
      next_start_ = start + start_cycles_;
      // The first blocks start together and the last run in an emptying SM, so neither shows the steady pace.
      if (next_block_ >= slots_.size() && slot.number >= slots_.size()) {
        steady_cycles_ += start - slot.started;
        steady_issues_ += static_cast<double>(work_.routes[blocks_[slot.number]].issues);
      }
      start_block(slot, start);
    }
  }

  void start_block(Slot& slot, double start) {
    const std::size_t number = blocks_[next_block_];
    const BlockRoute& route = work_.routes[number];
    slot.number = next_block_;
    slot.started = slot.ended = start;
    slot.arrived = {};
    slot.warps.resize(work_.warps_per_block);
    const std::uint64_t repeat = repeats_[number]++;
    for (std::size_t index = 0; index < std::min(slot.warps.size(), route.warps.size()); ++index) {
      const std::vector<Issue>& issues = route.warps[index];
      if (issues.empty()) continue;
      Warp& warp = slot.warps[index];
      const std::size_t place = static_cast<std::size_t>(&slot - slots_.data()) * slot.warps.size() + index;
      warp.next = issues.data();
      warp.end = issues.data() + issues.size();
      warp.scoreboard = {};
      warp.copy_groups.clear();
      warp.since = start;
      // Blocks start on different schedulers, so that the busy warps of each do not all meet on one.
      const std::size_t turn = slot.warps.size() % schedulers_.size() == 0 ? next_block_ : 0;
      warp.scheduler = (place + turn) % schedulers_.size();
      warp.slot = &slot;
      warp.origin = {route.trace, reuse_.tags[number].data(), repeat, place};
      prepare(warp, start + static_cast<double>(index));
      schedulers_[warp.scheduler].warps.push_back(&warp);
      schedulers_[warp.scheduler].chosen = nullptr;
      ++slot.live;
    }
  }

  // The wait for a scoreboard is put down to the instruction that holds it.
  void prepare(Warp& warp, double earliest) {
    warp.operation = operations_ + warp.next->operation;
    warp.ready = earliest;
    for (unsigned waits = warp.operation->control.waits_for; waits != 0; waits &= waits - 1) {
      const int board = std::countr_zero(waits);
      if (warp.scoreboard[board] <= warp.ready) continue;
      warp.ready = warp.scoreboard[board];
      result_.costs[warp.holder[board]].waited += warp.ready - warp.since;
      warp.since = warp.ready;
    }
  }

  static void hold(Warp& warp, int board, double until) {
    if (board < 0 || until <= warp.scoreboard[board]) return;
    warp.scoreboard[board] = until;
    warp.holder[board] = warp.next->operation;
  }

  // Returns when the instruction leaves the scheduler.
  static double read_operands(Scheduler& scheduler, const Operation& operation, bool same_warp, double now) {
    const std::array<std::uint8_t, 2>& reads = same_warp ? operation.reads_with_reuse : operation.reads;
    double leaves = now;
    for (std::size_t bank = 0; bank < reads.size(); ++bank) {
      if (reads[bank] == 0) continue;
      scheduler.bank_free[bank] = std::max(scheduler.bank_free[bank], now) + reads[bank];
      leaves = std::max(leaves, scheduler.bank_free[bank] - operand_window);
    }
    return leaves;
  }

  void issue(Scheduler& scheduler) {
    Warp& warp = *std::exchange(scheduler.chosen, nullptr);
    const Operation& operation = *warp.operation;
    const double now = read_operands(scheduler, operation, &warp == scheduler.last, scheduler.when);
    Cost& cost = result_.costs[warp.next->operation];
    cost.issues += 1;
    cost.waited += now - std::exchange(warp.since, now);
    scheduler.free = now + 1;
    scheduler.last = &warp;
    scheduler.last_yields = operation.control.yields;

    double resumes = now + std::max<int>(operation.control.stall, 1);
    if (operation.pipe == Pipe::memory) {
      access_memory(scheduler, warp, now, cost);
    } else if (operation.pipe != Pipe::none) {
      use_pipe(scheduler, warp, now, cost);
    } else {
      resumes = std::max(resumes, synchronize(warp, now));
    }

    const std::uint32_t index = warp.next->operation;
    if (++warp.next == warp.end) {
      finish(scheduler, warp, now);
    } else if (operation.role == Role::barrier || operation.role == Role::arrive) {
      arrive(warp, operation, now, resumes);
    } else {
      prepare(warp, resumes + (warp.next->operation != index + 1 ? jump_cycles : 0));
    }
  }

  static void use_pipe(Scheduler& scheduler, Warp& warp, double now, Cost& cost) {
    const Operation& operation = *warp.operation;
    double turns = 1;
    if (operation.space == Space::constant && warp.next->access >= 0) {
      turns = std::max<double>(warp.origin.trace->accesses[warp.next->access].passes, 1);
      cost.constant += turns * operation.interval / 4;
    }
    scheduler.pipe_free[static_cast<std::size_t>(operation.holds)] = now + turns * operation.interval;
    hold(warp, operation.control.result_scoreboard, now + operation.latency + (turns - 1) * operation.interval);
    hold(warp, operation.control.operand_scoreboard, now + 6);
  }

  void access_memory(Scheduler& scheduler, Warp& warp, double now, Cost& cost) {
    const Operation& operation = *warp.operation;
    const MemoryPath::Outcome outcome = memory_.perform(operation, *warp.next, warp.origin, now, cost);
    scheduler.queue[scheduler.queued++ % memory_queue] = warp.last_access = outcome.started;
    scheduler.pipe_free[static_cast<std::size_t>(Pipe::memory)] = scheduler.queue[scheduler.queued % memory_queue];
    hold(warp, operation.control.operand_scoreboard, outcome.started + 10);
    if (operation.role == Role::copy) {
      warp.copies_done = std::max(warp.copies_done, outcome.done);
    } else {
      hold(warp, operation.control.result_scoreboard, outcome.done);
    }
    if (operation.role == Role::atomic && cost.l2 > 0 && result_.first_atomic == 0) result_.first_atomic = now;
  }

  // Until when an instruction that uses no pipe holds the warp.
  double synchronize(Warp& warp, double now) const {
    const Operation& operation = *warp.operation;
    if (operation.role == Role::commit_copies) warp.copy_groups.push_back(warp.copies_done);
    if (operation.role == Role::fence) {
      return std::max(now, warp.last_access) + (operation.skips_l1 ? 2 * work_.rates.l2_cycles : barrier_cycles);
    }
    while (operation.role == Role::await_copies && std::ssize(warp.copy_groups) > operation.number) {
      now = std::max(now, warp.copy_groups.front());
      warp.copy_groups.pop_front();
    }
    return now;
  }

  void arrive(Warp& warp, const Operation& operation, double now, double resumes) {
    Slot& slot = *warp.slot;
    barrier_free_ = std::max(barrier_free_, now) + arrival_cycles;
    double& last = slot.last_arrival[operation.barrier];
    last = std::max({last, barrier_free_ + operation.latency, warp.last_access});
    ++slot.arrived[operation.barrier];
    if (operation.role == Role::arrive) {
      prepare(warp, resumes);
    } else {
      warp.barrier = operation.barrier;
      warp.ready = never;
      ++slot.waiting;
    }
    if (slot.arrived[operation.barrier] >= (operation.number > 0 ? operation.number : slot.live)) {
      release(slot, operation.barrier, last);
    }
    release_if_stuck(slot, last);
  }

  void release(Slot& slot, int barrier, double now) {
    slot.arrived[barrier] = 0;
    for (Warp& warp : slot.warps) {
      if (warp.barrier != barrier) continue;
      warp.barrier = -1;
      --slot.waiting;
      result_.costs[(warp.next - 1)->operation].waited += now + barrier_cycles - warp.since;
      warp.since = now + barrier_cycles;
      prepare(warp, warp.since);
      schedulers_[warp.scheduler].chosen = nullptr;
    }
  }

  // A warp that has ended no longer counts, and a trace that was cut short may lack its last arrivals.
  void release_if_stuck(Slot& slot, double now) {
    if (slot.waiting == 0 || slot.waiting < slot.live) return;
    for (int barrier = 0; barrier < std::ssize(slot.arrived); ++barrier) release(slot, barrier, now);
  }

  void finish(Scheduler& scheduler, Warp& warp, double now) {
    std::erase(scheduler.warps, &warp);
    scheduler.last = nullptr;
    Slot& slot = *warp.slot;
    slot.ended = std::max({slot.ended, now, warp.last_access});
    result_.cycles = std::max(result_.cycles, slot.ended);
    --slot.live;
    release_if_stuck(slot, now);
    fill(slot, slot.ended + turnaround_cycles);
  }

  const Workload& work_;
  const Reuse& reuse_;
  const Operation* operations_;
  std::span<const std::size_t> blocks_;
  MemoryPath memory_;
  double start_cycles_;  // between the starts of this SM's blocks, at the least
  std::vector<Slot> slots_;
  std::vector<std::uint64_t> repeats_;  // of each route
  std::array<Scheduler, 4> schedulers_;
  std::size_t next_block_ = 0;
  double next_start_ = 0;
  double barrier_free_ = 0;
  double steady_cycles_ = 0;
  double steady_issues_ = 0;
  Replay result_;
};

}  // namespace

Replay replay(const Workload& work, const Reuse& reuse, std::span<const std::size_t> blocks, double share) {
  return Sm(work, reuse, blocks, share).run();
}

}  // namespace cudalab::predict
