#include "device/sim/hopper/pipeline_races.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "device/sim/observers/races.hpp"

namespace cudalab::sim {
namespace {

using Kind = ChunkUse::Kind;

constexpr std::size_t most_uses = 24;  // of one chunk; the oldest read makes way
constexpr std::uint16_t whole_chunk = 0xFFFF;

// A vector of 32 bytes covers two chunks.
template <class Visit>
void for_each_chunk(std::uint64_t offset, std::uint32_t bytes, const Visit& visit) {
  const auto covered = static_cast<std::uint16_t>(((1U << std::min(bytes, chunk_bytes)) - 1) << offset % chunk_bytes);
  for (std::uint64_t at = offset; at < offset + bytes; at += chunk_bytes) visit(at / chunk_bytes, covered);
}

Kind kind_of(const MemoryUse& use) {
  if (use.on_mbarrier || use.effect == Effect::update) return Kind::atomic;
  if (use.effect == Effect::load) return Kind::read;
  return use.asynchronous ? Kind::copy_in_flight : Kind::write;
}

bool clash(const ChunkUse& earlier, const ChunkUse& later) {
  if ((earlier.bytes & later.bytes) == 0 || (earlier.reads() && later.reads())) return false;
  return earlier.kind != Kind::atomic || later.kind != Kind::atomic;
}

const char* name_of(const ChunkUse& use) {
  constexpr std::array names{"read",      "atomic update", "write",     "copy", "copy",
                             "bulk copy", "bulk copy",     "bulk copy", "wgmma"};
  return names.at(static_cast<std::size_t>(use.kind));
}

// How far apart the two threads are: in one warp, one block or one cluster. What orders the farthest orders all.
int distance(const ChunkUse& a, const ChunkUse& b) {
  return a.rank != b.rank ? 2 : (a.thread / warp_size != b.thread / warp_size ? 1 : 0);
}

std::string describe_race(const GridState& grid, const ChunkUse& earlier, const ChunkUse& later) {
  const std::string start = textf("this {} meets", name_of(later));
  switch (earlier.kind) {
    case Kind::copy_in_flight:
      return start +
             " an asynchronous copy that nobody has waited for. Wait for the copy, and then call __syncthreads()";
    case Kind::copy_in:
    case Kind::copy_across:
      return start +
             " a bulk copy that may not be done. Wait on that copy's mbarrier first. If there is such a wait, "
             "check its parity, and that expect_tx counts all the phase's bytes";
    case Kind::copy_out:
      return start +
             " a bulk copy that may still be reading. If the copy should see this, put a barrier before the copy. "
             "If not, its thread must commit it and pass cp.async.bulk.wait_group.read, with a barrier after that";
    case Kind::product:
      return start +
             " a wgmma that may still be reading. If the wgmma should see this, put a barrier or a wait before "
             "it. If not, its warps must pass wgmma.wait_group before they release the tile";
    default: break;
  }
  const char* barrier = std::array{"__syncwarp()", "__syncthreads()", "cluster.sync()"}.at(distance(earlier, later));
  if (grid.kernel.code[later.pc].memory.on_mbarrier && earlier.kind == Kind::write) {
    return textf("this mbarrier may not have been set up yet. Put {} between mbarrier.init and its first use", barrier);
  }
  const Shape thread = index_in(grid.block, earlier.thread);
  return textf(
      "nothing orders this {} and {} {} of shared memory by thread ({},{},{}){}. Put {}, or an mbarrier, between the "
      "two",
      name_of(later), earlier.kind == Kind::atomic ? "an" : "a", name_of(earlier), thread.x, thread.y, thread.z,
      earlier.rank == later.rank ? "" : " of another block", barrier);
}

Actor actor_of(const Block& block, const ChunkUse& use) {
  return block.peer(use.rank).actor(use.thread, block.grid().kernel.code[use.pc].site);
}

}  // namespace

void PipelineRaces::block_started(const Block& block) {
  if (block.rank() != 0) return;
  order_ = ClusterOrder(static_cast<int>(block.cluster().size()), static_cast<int>(block.warps().size()));
  blocks_.resize(block.cluster().size());
  for (OfBlock& member : blocks_) {
    member.visitors.clear();
    member.chunks.resize(ceil_div(block.shared_bytes(), chunk_bytes));
    for (std::uint32_t offset = 0; Chunk & chunk : member.chunks) {
      chunk.offset = std::exchange(offset, offset + chunk_bytes);
      chunk.uses.clear();
      chunk.written = 0;
    }
  }
}

void PipelineRaces::block_ended(const Block& block, bool /*finished*/) {
  const Knowledge known = order_.known_to(block);
  for (const auto& [agent, use] : blocks_[block.rank()].visitors) {
    if (known.has(use.end)) continue;
    block.report({HazardKind::use_after_free, actor_of(block, use), [] {
                    return "this reaches into the shared memory of a block that may have ended by then. Call "
                           "cluster.sync() before the blocks end";
                  }});
  }
}

void PipelineRaces::visit(const Warp& warp, int rank, const ChunkUse& use) {
  if (rank == use.rank) return;
  const bool is_first = blocks_[rank].visitors.insert_or_assign(use.end.agent, use).second;
  if (!is_first || order_.knows_of_start(warp, rank)) return;
  warp.block().report({HazardKind::race, actor_of(warp.block(), use), [] {
                         return "this reaches into the shared memory of a block that may not have started. Call "
                                "cluster.sync() first";
                       }});
}

ChunkUse PipelineRaces::use_of(const Warp& warp, int lane, std::uint32_t pc, Kind kind, Moment end) {
  return {end,
          pc,
          whole_chunk,
          static_cast<std::uint16_t>(warp.thread(lane)),
          static_cast<std::uint8_t>(warp.block().rank()),
          kind};
}

bool PipelineRaces::is_ordered(const Warp& warp, const ChunkUse& earlier, const ChunkUse& use) const {
  if (earlier.kind == Kind::copy_in_flight) return false;
  if (earlier.end.agent != order_.agent_of(warp)) return order_.known_to(warp).has(earlier.end);
  return earlier.thread == use.thread || use.kind == Kind::product || earlier.end.time < order_.together_since(warp);
}

void PipelineRaces::check(const Warp& warp, const Chunk& chunk, const ChunkUse& use, bool changed) const {
  const Block& block = warp.block();
  for (const ChunkUse& earlier : chunk.uses) {
    if (!clash(earlier, use)) continue;
    const std::uint32_t other_site = grid_->kernel.code[earlier.pc].site;
    if (!is_ordered(warp, earlier, use)) {
      // Threads that store the same value leave the same result in any order.
      if (earlier.kind == Kind::write && use.kind == Kind::write && !changed) continue;
      block.report({HazardKind::race, actor_of(block, use), [&] { return describe_race(*grid_, earlier, use); },
                    other_site, distance(earlier, use), chunk.offset});
      return;
    }
    const bool needs_fence = use.in_background() && use.reads() && earlier.kind <= Kind::write;
    if (needs_fence && !order_.known_to(warp).has_through_proxy_fence(earlier.end)) {
      const auto detail = [&] {
        return textf(
            "this {} may not see what threads wrote to shared memory, since a barrier alone does not show it "
            "that. Put fence.proxy.async after the write, before the barrier",
            name_of(use));
      };
      block.report({HazardKind::race, actor_of(block, use), detail, other_site});
      return;
    }
  }
}

void PipelineRaces::check_written(const Warp& warp, const Chunk& chunk, const ChunkUse& use) const {
  if ((chunk.written & use.bytes) != 0) return;
  const bool of_mbarrier = grid_->kernel.code[use.pc].memory.on_mbarrier;
  warp.block().report({.kind = HazardKind::uninitialized,
                       .actor = actor_of(warp.block(), use),
                       .detail =
                           [&] {
                             return of_mbarrier ? "no mbarrier.init has set up this mbarrier"
                                                : textf("this {} uses shared memory that nothing wrote", name_of(use));
                           },
                       .shared_offset = chunk.offset});
}

// A use takes the place of those that can race with nothing that it does not race with itself.
void PipelineRaces::record(const Warp& warp, Chunk& chunk, const ChunkUse& use) const {
  const bool overwrites = !use.reads() && use.kind != Kind::atomic;
  for (ChunkUse& earlier : chunk.uses) {
    const bool same_agent = earlier.end.agent == use.end.agent;
    const bool follows = same_agent ? earlier.end.time <= use.end.time : order_.known_to(warp).has(earlier.end);
    if (overwrites || (earlier.kind == use.kind && follows)) earlier.bytes &= ~use.bytes;
  }
  std::erase_if(chunk.uses, [](const ChunkUse& earlier) { return earlier.bytes == 0; });
  if (chunk.uses.size() == most_uses) {
    const auto read = std::ranges::find_if(chunk.uses, &ChunkUse::reads);
    chunk.uses.erase(read != chunk.uses.end() ? read : chunk.uses.begin());
  }
  chunk.uses.push_back(use);
  if (!use.reads()) chunk.written |= use.bytes;
}

void PipelineRaces::access(const Warp& warp, const Access& access) {
  const MemoryUse& use = access.use;
  const bool is_flag = is_signal(access, warp) && !use.on_mbarrier;
  const bool orders = is_flag || (use.effect == Effect::update && !use.on_mbarrier);

  // An mbarrier has to be set up before it is used, but its uses race with nothing that comes later.
  const int rank = access.rank < 0 ? warp.block().rank() : access.rank;
  for (const int lane : EachLane{access.space == Space::shared ? access.lanes : 0}) {
    ChunkUse own = use_of(warp, lane, access.pc, kind_of(use), order_.now(warp));
    visit(warp, rank, own);
    for_each_chunk(access.address(lane), use.bytes, [&](std::uint64_t index, std::uint16_t bytes) {
      Chunk& chunk = blocks_[rank].chunks[index];
      own.bytes = bytes;
      if (use.on_mbarrier || (use.reads() && (!use.swaps || use.result_used))) check_written(warp, chunk, own);
      if (use.writes()) chunk.written |= bytes;
      if (is_flag) return;
      check(warp, chunk, own, has_lane(access.changed, lane));
      if (!use.on_mbarrier) record(warp, chunk, own);
    });
  }
  if (orders && use.writes()) order_.raise_flag(warp);
  if (orders && use.reads() && use.result_used) order_.see_flag(warp);
}

void PipelineRaces::background_access(const Warp& warp, const BackgroundAccess& access) {
  const auto kind = static_cast<Kind>(static_cast<int>(Kind::copy_in) + static_cast<int>(access.kind));
  const ChunkUse use = use_of(warp, access.lane, access.pc, kind, order_.end_of(warp, access));
  visit(warp, access.rank, use);
  for (const std::uint32_t offset : access.chunks) {
    Chunk& chunk = blocks_[access.rank].chunks[offset / chunk_bytes];
    if (use.reads()) check_written(warp, chunk, use);
    check(warp, chunk, use, true);
    record(warp, chunk, use);
  }
}

void PipelineRaces::barrier(const Block& block, int number, Mask arrived_warps, Mask waiting_warps) {
  order_.leave(block, number, arrived_warps, waiting_warps);
}

void PipelineRaces::synchronization(const Warp& warp, const Synchronization& what) {
  if (what.kind == Synchronization::Kind::warp) order_.synchronize_lanes(warp);
  if (what.kind == Synchronization::Kind::arrival) order_.arrive(warp, what.barrier);
  if (what.kind != Synchronization::Kind::copy_landed) return;
  ChunkUse use = use_of(warp, first_lane(what.lanes), what.pc, Kind::copy_landed, order_.now(warp));
  for_each_chunk(what.bytes.offset, what.bytes.bytes, [&](std::uint64_t index, std::uint16_t bytes) {
    use.bytes = bytes;
    record(warp, blocks_[warp.block().rank()].chunks[index], use);
  });
}

}  // namespace cudalab::sim
