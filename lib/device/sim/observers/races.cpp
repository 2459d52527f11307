#include "device/sim/observers/races.hpp"

#include "core/text.hpp"
#include "device/sim/exec/access.hpp"
#include "device/sim/observers/race_report.hpp"

namespace cudalab::sim {
namespace {

constexpr std::uint32_t row_bytes = 64;

Touch touch_of(const MemoryUse& use) {
  if (use.effect == Effect::update) return use.block_scope ? Touch::block_atomic : Touch::atomic;
  if (use.effect == Effect::store) return Touch::write;
  return use.peeks ? Touch::peek : Touch::read;
}

}  // namespace

// In shared memory, a volatile access that is not part of a wait is ordinary. A swap is taken for a lock's where the
// kernel has the fences that a lock needs.
bool is_signal(const Access& access, const Warp& warp) {
  const MemoryUse& use = access.use;
  const Extent scratch = warp.block().tile_scratch;
  if (access.base - scratch.offset < scratch.bytes && access.space == Space::shared) return true;
  if (use.strength == Strength::plain) return false;
  if (access.space != Space::shared) return use.effect != Effect::update || (use.swaps && warp.kernel().has_fences);
  if (use.effect == Effect::update) return use.swaps || use.polls;
  return use.strength != Strength::is_volatile || use.polls;
}

void RaceObserver::block_started(const Block& block) {
  if (full_rows_.empty() || ordering_.now() > UINT32_MAX / 2) {
    ordering_ = Ordering(global_->publications);
    shared_ = History(round_up(block.shared_bytes(), row_bytes));
    full_rows_.assign(ceil_div(block.shared_bytes(), row_bytes), 0);
  }
  if (block.rank() == 0) cluster_->assign(block.cluster().size(), {});
  ordering_.start_block(block.number(), static_cast<int>(block.warps().size()));
  shared_.settle(last_barrier_ = ordering_.now());
  settled_reads_.clear();
}

void RaceObserver::barrier(const Block& block, int number, Mask arrived_warps, Mask waiting_warps) {
  const auto waits = [&](const Warp& warp) { return warp.live() == 0 || has_lane(waiting_warps, warp.index()); };
  if (std::popcount(arrived_warps) == std::ssize(block.warps()) && std::ranges::all_of(block.warps(), waits)) {
    ordering_.synchronize_block();
    shared_.settle(last_barrier_ = ordering_.now());
    settled_reads_.clear();
    return;
  }
  record_settled_reads();
  for (const int warp : EachLane{waiting_warps}) ordering_.arrive(number, warp);
  ordering_.leave(number, waiting_warps);
}

void RaceObserver::synchronization(const Warp& warp, const Synchronization& what) {
  using Kind = Synchronization::Kind;
  if (what.kind == Kind::warp) {
    ordering_.synchronize_lanes(warp.index(), what.lanes, warp.live());
  } else if (what.kind == Kind::copy_engine) {
    ordering_.synchronize_lanes(warp.index(), all_lanes, warp.live());
  } else if (what.kind == Kind::arrival) {
    ordering_.arrive(what.barrier, warp.index());
  } else if (what.kind == Kind::copy_landed) {
    const auto who = static_cast<std::uint32_t>(warp.thread(first_lane(what.lanes)));
    shared_.overwrite(what.bytes.offset, what.bytes.bytes,
                      {who, ordering_.now(), Stamp::describe(what.pc, Touch::write)});
  } else {
    ordering_.fence(warp.index(), what.kind == Kind::block_fence);
  }
}

void RaceObserver::signal(const Warp& warp, const Signal& signal) {
  using Kind = Signal::Kind;
  if (signal.kind == Kind::cluster_arrival) {
    ordering_.fence(warp.index(), true);
    ordering_.release(warp.index());
  }
  if (signal.kind == Kind::cluster_pass) ordering_.acquire(warp.index());
  if (cluster_->size() == 1) return;
  if (signal.kind == Kind::cluster_arrival || signal.kind == Kind::mbarrier_arrival) {
    ordering_.release_to_cluster(*cluster_, warp.block().rank());
  } else if (signal.kind == Kind::cluster_pass || signal.kind == Kind::mbarrier_pass) {
    ordering_.acquire_from_cluster(*cluster_);
  }
}

void RaceObserver::access(const Warp& warp, const Access& access) {
  if (access.space == Space::shared) {
    visit_shared(warp, access);
  } else if (access.region != nullptr) {
    if (access.use.strength != Strength::plain) order_around(warp, access);
    if (access.region->writable) visit_global(warp, access);
  }
}

// What an atomic, volatile or ordered access does to the order of the others.
void RaceObserver::order_around(const Warp& warp, const Access& access) {
  const MemoryUse& use = access.use;
  const bool between_blocks = access.space != Space::shared && !use.block_scope;
  if (use.writes()) {
    if (use.strength == Strength::ordered) ordering_.fence(warp.index(), use.block_scope);
    ordering_.release(warp.index());
    if (between_blocks && ordering_.has_fenced_for_grid()) {
      if (warp.block().worker().mode == Worker::Mode::beside_others) throw NeedsOrder();
      ordering_.release_to_grid();
    }
  }
  if (use.reads() && use.result_used) {
    ordering_.acquire(warp.index());
    if (between_blocks) ordering_.acquire_from_grid();
  }
}

Visit RaceObserver::visit_of(const Warp& warp, const Access& access) const {
  const MemoryUse& use = access.use;
  const std::uint32_t block = access.space == Space::shared ? 0 : ordering_.block_tag();
  return {.stamp = {block | static_cast<std::uint32_t>(warp.thread(0)),
                    use.asynchronous ? Stamp::in_flight : ordering_.now(), Stamp::describe(access.pc, touch_of(use))},
          .lanes = access.lanes,
          .changed = access.changed,
          .bytes = use.bytes,
          .observes = use.strength != Strength::plain && use.reads() && use.result_used,
          .checked = !is_signal(access, warp),
          .standpoint = ordering_.standpoint(warp.index())};
}

void RaceObserver::visit_global(const Warp& warp, const Access& access) {
  constexpr std::size_t longest_log = 1 << 19;
  const Block& block = warp.block();
  const Pattern& pattern = *access.pattern;
  GlobalVisit visit{visit_of(warp, access), block.actor(warp.thread(0), access.site), access.base, pattern.lowest,
                    pattern.highest};
  // An address that comes from unknown data proves nothing, about this block or any other.
  if (block.tainted && warp.kernel().data_chooses_accesses) return;
  if (!visit.visit.checked && !visit.visit.observes) return;

  VisitLog* const log = *postponed_;
  if (log == nullptr) {
    global_->judge(visit, pattern.offsets, *log_);
    return;
  }
  if (log->visits.size() == longest_log) throw NeedsOrder();
  if (log->offsets.empty() || log->offsets.back() != pattern.offsets) log->offsets.push_back(pattern.offsets);
  if (log->handshakes.empty() || log->handshakes.back() != ordering_.handshakes()) {
    log->handshakes.push_back(ordering_.handshakes());
  }
  visit.offsets = static_cast<std::uint32_t>(log->offsets.size() - 1);
  log->visits.push_back(visit);
}

// Most kernels fill their arrays and then only read them until the next barrier, which a look at a few rows confirms.
bool RaceObserver::is_settled(const Access& access) {
  constexpr std::uint64_t most_rows = 128;
  const Pattern& pattern = *access.pattern;
  const std::uint32_t start = ordering_.block_start();
  const std::uint64_t first = (access.base + pattern.lowest) / row_bytes;
  const std::uint64_t last = (access.base + pattern.highest) / row_bytes;
  bool settled = shared_.newest_store() < last_barrier_ && last - first < most_rows;
  for (std::uint64_t row = first; settled && row <= last; ++row) {
    if (full_rows_[row] == start) continue;
    settled = shared_.written_between(row * row_bytes, row_bytes, start, last_barrier_);
    if (settled) full_rows_[row] = start;
  }
  if (settled) return true;

  settled = true;
  pattern.for_each_span([&](std::int64_t offset, std::int64_t bytes) {
    settled = settled && shared_.written_between(access.base + offset, bytes, start, last_barrier_);
  });
  return settled;
}

void RaceObserver::record_settled_reads() {
  for (SettledRead& read : settled_reads_) {
    read.visit.standpoint = ordering_.standpoint(static_cast<int>((read.visit.stamp.who & thread_mask) / warp_size));
    shared_.record(read.visit, read.visit.lanes, static_cast<std::int64_t>(read.base), read.offsets, found_);
  }
  settled_reads_.clear();
  found_.clear();
}

void RaceObserver::check_written(const Warp& warp, const Access& access) {
  const MemoryUse& use = access.use;
  // CUB reads past the end of a partial tile on purpose, and discards what it gets.
  const bool is_harmless = (use.swaps && !use.result_used) || warp.kernel().code[access.pc].author != Author::user;
  for (const int lane : EachLane{access.lanes}) {
    const auto offset = static_cast<std::uint32_t>(access.address(lane));
    if (shared_.written_since(offset, use.bytes, ordering_.block_start())) continue;
    if (!is_harmless) {
      log_->fault({.kind = HazardKind::uninitialized,
                   .actor = warp.block().actor(warp.thread(lane), access.site),
                   .detail = [&] { return textf("{} of shared memory that nothing wrote", describe(use)); },
                   .shared_offset = offset});
    }
    if (use.writes()) shared_.overwrite(offset, use.bytes, {.time = ordering_.block_start()});
  }
}

void RaceObserver::visit_shared(const Warp& warp, const Access& access) {
  constexpr std::size_t most_settled_reads = 4096;
  const MemoryUse& use = access.use;
  const bool signal = is_signal(access, warp);
  if (signal || use.effect == Effect::update) order_around(warp, access);
  if (warp.kernel().has_pipelines) return;
  Visit visit = visit_of(warp, access);
  if (!signal && use.effect == Effect::load && is_settled(access)) {
    if (settled_reads_.size() == most_settled_reads) record_settled_reads();
    settled_reads_.emplace_back(visit, access);
    return;
  }

  if (use.reads()) check_written(warp, access);
  if (use.writes() && !signal && !settled_reads_.empty()) record_settled_reads();
  if (signal && use.writes()) {  // the bytes count as written, at a time that races with nothing
    for (const int lane : EachLane{access.lanes}) {
      shared_.overwrite(access.address(lane), use.bytes, {.time = ordering_.block_start()});
    }
  }
  if (signal && !visit.observes) return;
  shared_.record(visit, access.lanes, static_cast<std::int64_t>(access.base), access.pattern->offsets, found_);
  for (const Conflict& conflict : found_) {
    report_race(*log_, warp.block().grid(), access.address(conflict.lane),
                warp.block().actor(warp.thread(0), access.site), visit, conflict);
  }
  found_.clear();
}

}  // namespace cudalab::sim
