#include "device/sim/grid/threads.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "device/sim/exec/access.hpp"

namespace cudalab::sim {
namespace {

constexpr std::int64_t chunks_per_thread = 16;

// A thread ends the round once it has claimed this many lines, or put off this many accesses.
constexpr std::size_t enough_lines = 1 << 14;
constexpr std::size_t enough_postponed = 1 << 18;

}  // namespace

Rounds::Rounds(LaunchState& launch, int threads) : launch_(launch), chunks_(threads * chunks_per_thread) {
  for (int index = 0; index < threads; ++index) threads_.push_back(std::make_unique<Thread>(launch));
}

Rounds::Outcome Rounds::run(const BlockPlan& plan, std::int64_t first, std::int64_t cost, std::int64_t work) {
  const std::int64_t left = plan.blocks.count - first;
  const std::int64_t chunk_size =
      std::max<std::int64_t>(std::min(work / cost / chunks_per_thread, left / std::ssize(chunks_)), 1);
  const std::int64_t chunks = std::min(std::ssize(chunks_), ceil_div(left, chunk_size));
  std::atomic<std::int64_t> next_chunk = 0;
  std::atomic<std::int64_t> work_left = plan.work_limit - launch_.totals.work;
  std::atomic<bool> full = false;
  std::atomic<bool> cancelled = false;

  const auto run_chunks = [&](Thread& thread) {
    Runner& runner = thread.runner;
    for (std::size_t postponed = 0; !full;) {
      const std::int64_t number = next_chunk++;
      if (number >= chunks) return;
      Chunk& chunk = chunks_[number];
      runner.worker.postponed = &chunk.updates;
      runner.postponed_visits = &chunk.log;
      const std::int64_t start = first + number * chunk_size;
      const std::int64_t work_before = runner.totals.work;
      for (std::int64_t at = start; at < std::min(start + chunk_size, plan.blocks.count); ++at) {
        thread.block.start(plan.blocks[at], plan.checks(plan.blocks[at]));
        if (thread.block.run() != Block::Outcome::finished || runner.totals.work - work_before > work_left)
          throw NeedsOrder();
      }
      const std::int64_t spent = runner.totals.work - work_before;
      if (work_left.fetch_sub(spent) < spent) throw NeedsOrder();
      postponed += chunk.updates.size() + chunk.log.visits.size();
      if (runner.worker.claims.size() > enough_lines || postponed > enough_postponed) full = true;
    }
  };
  parallel_for(std::ssize(threads_), [&](std::int64_t index) {
    Worker& worker = threads_[index]->runner.worker;
    worker.mode = Worker::Mode::beside_others;
    worker.cancelled = &cancelled;
    try {
      run_chunks(*threads_[index]);
      worker.claims.announce();
    } catch (...) {  // a fault comes again, in its turn, when the blocks run in order
      cancelled = full = true;
    }
  });

  const std::int64_t started = std::min(next_chunk.load(), chunks);
  std::vector<Claims*> claims;
  claims.reserve(threads_.size());
  for (const auto& thread : threads_) claims.push_back(&thread->runner.worker.claims);
  const bool stands = !cancelled && !Claims::collide(claims);
  if (stands) {
    keep(std::span(chunks_).first(started));
  } else {
    Claims::undo(claims);
    for (const auto& thread : threads_) thread->runner.discard();
  }
  for (Chunk& chunk : chunks_) {
    chunk.updates.clear();
    chunk.log.visits.clear();
    chunk.log.offsets.clear();
    chunk.log.handshakes.clear();
  }
  return {stands, std::min(first + started * chunk_size, plan.blocks.count)};
}

// Each thread takes the atomics and the accesses that fall in its share of the memory.
void Rounds::keep(std::span<Chunk> chunks) {
  const int parts = std::min<int>(static_cast<int>(threads_.size()), GlobalHistory::most_parts);
  parallel_for(std::ssize(threads_), [&](std::int64_t index) {
    Runner& runner = threads_[index]->runner;
    runner.worker.claims.keep();
    const auto part = static_cast<int>(index);
    if (part >= parts) return;
    bool changed = false;
    for (const Chunk& chunk : chunks) {
      for (const GlobalVisit& visit : chunk.log.visits) {
        launch_.history.judge(visit, chunk.log.offsets[visit.offsets], runner.log, part, parts);
      }
      for (const PostponedUpdate& update : chunk.updates) {
        if (reinterpret_cast<std::uintptr_t>(update.place) / 4096 % parts != static_cast<unsigned>(part)) continue;
        apply_atomic(*update.instruction, update.place, {.b = update.operand, .c = update.replacement, .d = 1},
                     changed);
      }
    }
    runner.worker.changes += changed ? 1 : 0;
  });
  for (const auto& thread : threads_) launch_.collect(thread->runner);
  launch_.announce();
}

}  // namespace cudalab::sim
