#include "device/sim/exec/warp.hpp"

#include <algorithm>
#include <cstring>

#include "device/sim/exec/block.hpp"

namespace cudalab::sim {
namespace {

// The same lanes that go round a polling loop this often are waiting for someone. In a compare-and-swap loop, one lane
// leaves on every round.
constexpr int spins_before_stepping_aside = 4;

bool runs_before(const Path& a, const Path& b) {
  return std::tuple(a.state, -a.frame->depth, a.rank) < std::tuple(b.state, -b.frame->depth, b.rank);
}

}  // namespace

Warp::Warp(Block& block, int index)
    : block_(&block), kernel_(&block.grid().kernel), index_(index), root_{.routine = kernel_->routines.data()} {
  const Shape& shape = block.grid().block;
  threads_ = all_lanes >> (warp_size - std::min<std::int64_t>(shape.volume() - thread(0), warp_size));
  true_lanes_ = block.worker().moves.true_lanes;
  run_ahead_ = run_handlers().run_ahead;
  root_.slots.resize(root_.routine->slots);
  banks_[Operand::constant] = kernel_->constants.data();
  Shape place = index_in(shape, thread(0));
  for (int lane = 0; lane < warp_size; ++lane) {
    for (int axis = 0; axis < 3; ++axis) thread_index_.at(axis)[lane] = std::array{place.x, place.y, place.z}.at(axis);
    if (++place.x < shape.x) continue;
    place = place.y + 1 < shape.y ? Shape{0, place.y + 1, place.z} : Shape{0, 0, place.z + 1};
  }
  enter(root_);
  for (const std::uint32_t pc : kernel_->invariants) kernel_->code[pc].run(*this, kernel_->code[pc], threads_);
}

void Warp::start() {
  live_ = threads_;
  calls_.clear();
  pending_copies.clear();
  pipeline = {};
  polled_ = waits_ = false;
  spinning_ = 0;
  followed_ = std::ranges::any_of(block_->observers().of(Event::steps),
                                  [&](const Observer* observer) { return observer->follows(*this); });
  std::fill_n(root_.slots.begin(), root_.routine->zeroed_slots, Slot{});
  if (root_.routine->frame_bytes > 0) reserve_frame(root_, live_);
  paths_.clear();
  add_at(root_.routine->entry, live_, &root_);
}

void Warp::enter(Frame& frame) {
  frame_ = &frame;
  banks_[Operand::reg] = slots_ = frame.slots.data();
}

// The rank at which another path is due to run before this one, or to join it.
std::uint32_t Warp::next_rank(const Path& path) const {
  std::uint32_t rank = UINT32_MAX;
  for (const Path& other : paths_) {
    if (other.state == Path::State::ready && other.frame->depth == path.frame->depth) rank = std::min(rank, other.rank);
  }
  return rank;
}

[[gnu::always_inline]] inline Mask Warp::guarded(const Instruction& instruction, Mask lanes) const {
  if (!instruction.guard) return lanes;
  return lanes & (true_lanes_(slots_[instruction.guard->index].low) ^ (instruction.guard_negated ? all_lanes : 0));
}

void Warp::before_step(const Instruction& instruction, Mask present, Mask lanes) const {
  for (Observer* observer : block_->observers().of(Event::steps))
    observer->before_step(*this, instruction, present, lanes);
}

void Warp::after_step(const Instruction& instruction, Mask lanes) {
  const std::vector<Observer*>& observers = block_->observers().of(Event::steps);
  followed_ = followed_ || (read_absent_lanes != 0 && !observers.empty());
  if (followed_) {
    for (Observer* observer : observers) observer->after_step(*this, instruction, lanes);
  }
  read_absent_lanes = 0;
}

[[gnu::always_inline]] inline void Warp::note_branch(const Instruction& instruction, bool diverged) const {
  if (!instruction.guard && instruction.flow == Flow::branch) return;
  for (Observer* observer : block_->observers().of(Event::instructions)) observer->branch(instruction, diverged);
}

void Warp::synchronize(const Synchronization& what) const {
  for (Observer* observer : block_->observers().of(Event::barriers)) observer->synchronization(*this, what);
}

// Carries out a straight run, all but its change of flow. It may go on to others, and returns the last instruction.
[[gnu::always_inline]] inline const Instruction& Warp::run_straight(Path& path, std::uint32_t limit,
                                                                    std::int64_t until) {
  const Instruction& first = kernel_->code[path.pc];
  const std::vector<Observer*>& observers = block_->observers().of(Event::instructions);
  block_->work += first.run_work;
  for (Observer* observer : observers) observer->instructions(*this, path.pc, first.run_end, path.lanes);
  const StraightRun& run = kernel_->runs[first.straight_run];
  if (!followed_) return run_ahead_(*this, run, path, observers.empty() ? limit : 0, until);

  for (const Instruction& instruction : std::span(&first, run.last + 1)) {
    const Mask lanes = guarded(instruction, path.lanes);
    before_step(instruction, path.lanes, lanes);
    if (instruction.flow != Flow::next) break;
    if (lanes != 0) instruction.run(*this, instruction, lanes);
    after_step(instruction, lanes);
  }
  return *run.last;
}

// Runs one straight run after another, for as long as the lanes stay together and no other path is due.
[[gnu::always_inline]] inline void Warp::run_path(Path path, std::int64_t until) {
  enter(*path.frame);
  const std::uint32_t limit = next_rank(path);
  for (;;) {
    const Instruction& last = run_straight(path, limit, until);
    const Instruction* next = &last + 1;
    const Mask lanes = last.flow == Flow::next ? 0 : guarded(last, path.lanes);
    if (last.flow == Flow::barrier && lanes == live_) {
      const int barrier = block_->arrive(*this, last, lanes);
      paths_.emplace_back(last.pc, lanes, path.frame, path.rank, Path::State::at_barrier, barrier);
      return;
    }
    if (last.flow == Flow::branch && (lanes == 0 || lanes == path.lanes) && !polled_) {
      note_branch(last, false);
      if (lanes != 0) next = &kernel_->code[last.targets[0]];
    } else if (last.flow == Flow::collective && (lanes == live_ || (members_of(last, lanes) & ~lanes) == 0)) {
      if (lanes != 0) last.run(*this, last, lanes);
      if (followed_ || read_absent_lanes != 0) after_step(last, lanes);
    } else if (last.flow != Flow::next) {
      path.pc = last.pc;
      change_course(path, last, lanes);
      return;
    }
    path.pc = next->pc;
    path.rank = rank_after(last, *next);
    if (path.rank >= limit || block_->work >= until) {
      add(path);
      return;
    }
  }
}

bool Warp::run() {
  bool ran = waits_ && end_waits(false);
  if (paths_.size() == 1) {
    if (paths_[0].state == Path::State::stepped_aside) paths_[0].state = Path::State::ready;
  } else if (!paths_.empty()) {  // some may now be able to join
    rejoining_.assign(paths_.begin(), paths_.end());
    paths_.clear();
    for (Path path : rejoining_) {
      if (path.state == Path::State::stepped_aside) path.state = Path::State::ready;
      add(path);
    }
  }
  const std::int64_t until = block_->work + block_->grid().slice_work;
  while (!paths_.empty() && block_->work < until) {
    const auto first = paths_.size() == 1 ? paths_.begin() : std::ranges::min_element(paths_, runs_before);
    if (first->state == Path::State::at_barrier && paths_.size() == 1) break;
    if (first->state == Path::State::ready) {
      const Path path{first->pc, first->lanes, first->frame, first->rank};
      paths_.erase(first);
      run_path(path, until);
    } else if (!release_collective()) {
      break;
    }
    ran = true;
  }
  return ran;
}

void Warp::add(const Path& path) {
  if (path.lanes == 0) return;
  for (Path& other : paths_) {
    const bool same_place = other.pc == path.pc && other.frame == path.frame && other.barrier == path.barrier;
    if (!same_place || other.state != path.state) continue;
    other.lanes |= path.lanes;
    other.rank = std::max(other.rank, path.rank);
    return;
  }
  // Field by field, since a wide copy would have to wait for the stores that have only just set them.
  paths_.emplace_back(path.pc, path.lanes, path.frame, path.rank, path.state, path.barrier);
}

void Warp::add_at(std::uint32_t pc, Mask lanes, Frame* frame) {
  if (lanes != 0) add({.pc = pc, .lanes = lanes, .frame = frame, .rank = kernel_->code[pc].rank});
}

void Warp::add_after_jump(const Instruction& from, std::uint32_t pc, Mask lanes, Frame* frame) {
  const Instruction& target = kernel_->code[pc];
  if (lanes == 0 || target.rank > from.rank) {
    add_at(pc, lanes, frame);
    return;
  }
  Path path{.pc = pc, .lanes = lanes, .frame = frame, .rank = target.rank_on_return};
  if (std::exchange(polled_, false)) {
    spins_ = std::exchange(spinning_, lanes) == lanes ? spins_ + 1 : 0;
    if (spins_ >= spins_before_stepping_aside) {
      path.state = Path::State::stepped_aside;
      block_->note_spin();
    }
  }
  add(path);
}

void Warp::change_course(Path& path, const Instruction& instruction, Mask lanes) {
  // The lanes whose guard is false simply go on.
  if (lanes != path.lanes) add_after_jump(instruction, path.pc + 1, path.lanes & ~lanes, path.frame);
  switch (instruction.flow) {
    case Flow::branch:
    case Flow::jump_table: branch(path, instruction, lanes); break;
    case Flow::call: call(path, instruction, lanes); break;
    case Flow::ret: return_from(path, lanes); break;
    case Flow::exit: exit(lanes); break;
    case Flow::barrier:
      if (lanes == 0) break;
      path.lanes = lanes;
      path.state = Path::State::at_barrier;
      path.barrier = block_->arrive(*this, instruction, lanes);
      add(path);
      break;
    case Flow::wait:
      path.lanes = lanes;
      wait(path);
      break;
    default:
      path.lanes = lanes;
      path.state = Path::State::at_collective;
      add(path);
      release_collective();
  }
}

void Warp::branch(const Path& path, const Instruction& instruction, Mask lanes) {
  int ways = lanes != path.lanes ? 1 : 0;
  for (Mask left = lanes; left != 0; ++ways) {
    Mask together = left;
    std::size_t choice = 0;
    if (instruction.flow == Flow::jump_table) {
      const PerLane<std::uint32_t>& choices = in(instruction.in[0]).low;
      choice = choices[first_lane(left)];
      for (const int lane : EachLane{left}) together &= choices[lane] == choice ? all_lanes : ~lane_bit(lane);
    }
    add_after_jump(instruction, instruction.targets[std::min(choice, instruction.targets.size() - 1)], together,
                   path.frame);
    left &= ~together;
  }
  note_branch(instruction, ways > 1);
}

void Warp::exit(Mask lanes) {
  if (lanes == 0) return;
  live_ &= ~lanes;
  block_->note_exit();
}

void Warp::leave_barrier(int barrier, std::uint32_t threads, std::uint32_t true_votes) {
  for (Path& path : paths_) {
    if (path.state != Path::State::at_barrier || path.barrier != barrier) continue;
    const Instruction& instruction = kernel_->code[path.pc];
    if (!instruction.out.empty()) {
      const auto kind = static_cast<BarrierKind>(instruction.mode);
      std::uint32_t result = true_votes;
      if (kind == BarrierKind::all_true) result = predicate(true_votes == threads);
      if (kind == BarrierKind::any_true) result = predicate(true_votes > 0);
      enter(*path.frame);
      for (const int lane : EachLane{path.lanes}) out(instruction.out[0]).low[lane] = result;
      after_step(instruction, path.lanes);
    }
    path = {.pc = path.pc + 1, .lanes = path.lanes, .frame = path.frame, .rank = kernel_->code[path.pc + 1].rank};
  }
}

std::uint64_t Warp::fingerprint() const {
  std::uint64_t hash = live_;
  const auto add_slot = [&](const Slot& slot) {
    std::array<std::uint64_t, 4> parts{};  // which the host works on side by side
    for (int lane = 0; lane < warp_size; ++lane) parts[lane % 4] = mix(parts[lane % 4], slot.get(lane));
    for (const std::uint64_t part : parts) hash = mix(hash, part);
  };
  for (const std::uint32_t slot : kernel_->steering_slots) add_slot(root_.slots[slot]);
  for (const Path& path : paths_) {
    hash = mix(mix(hash, std::uint64_t{path.pc} << 32 | path.lanes), static_cast<std::uint64_t>(path.state));
    for (const Frame* frame = path.frame; frame != &root_; frame = frame->caller) {
      hash = mix(hash, frame->call_pc);
      std::ranges::for_each(frame->slots, add_slot);
    }
  }
  return hash;
}

}  // namespace cudalab::sim
