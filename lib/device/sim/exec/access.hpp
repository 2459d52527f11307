// A warp's accesses to memory: finding each lane's bytes, and telling the observers.
//
// An access that is out of bounds, misaligned or to freed memory is reported and left out. A load then gives zeros.
#pragma once

#include <cstring>

#include "device/sim/exec/block.hpp"

namespace cudalab::sim {

// What a warp asks for, where that is not simply the instruction's own address.
struct Request {
  const Instruction* instruction = nullptr;
  MemoryUse use;
  Mask lanes = 0;
  PerLane<std::uint64_t> addresses;
};

// The instruction's own request, at in[0] plus its offset.
Request request_of(const Warp& warp, const Instruction& instruction, Mask lanes);

// Moves the bytes of some lanes, and returns those that changed memory.
using Move = std::function<Mask(const Access&)>;

// Calls `move` for each array that the request reaches. Returns the lanes that were left out.
Mask carry_out(Warp& warp, const Request& request, const Move& move);

// Where each lane's bytes are, for a load or an update of shared memory. They stay there until the next access.
PerLane<std::byte*> reach(Warp& warp, const Request& request);

void store(Warp& warp, const Request& request, const PerLane<Payload>& values);

// As a store to shared memory, but the values land only when the lane waits for them.
void start_copies(Warp& warp, Request request, const PerLane<Payload>& values);

// Lands all but each lane's newest closed groups; with `all`, those that are still open too.
void complete_copies(Warp& warp, Mask lanes, std::uint32_t newest_groups, bool all);

// Applies an atomic to one element, and returns what that held.
std::uint64_t apply_atomic(const Instruction& instruction, std::byte* place, Inputs inputs, bool& changed);

// "4-byte read", "16-byte write" or "8-byte atomic".
std::string describe(const MemoryUse& use);

// The array that one lane's address lies in. Reports a fault, and returns nothing if the access is to be left out.
std::optional<Area> find_area(Warp& warp, const Request& request, int lane);

// Global memory's part before and after the bytes move, where the launch may store or some bytes are unknown.
void admit(Warp& warp, const Access& access);
void record_store(Warp& warp, const Access& access);

void tell(const std::vector<Observer*>& observers, const Warp& warp, const Access& access);

// Finds the bytes of `access`, whose first lane has that address, and moves them.
template <class MoveBytes>
[[gnu::always_inline]] inline void perform(Warp& warp, Access& access, const Area& area, std::uint64_t address,
                                           const MoveBytes& move) {
  Block& block = warp.block();
  const MemoryUse& use = access.use;
  access.space = area.space;
  access.base = address - area.window;
  access.region = area.region;
  if (Region* const region = area.region) {
    access.origin = region->data + (address - region->address);
    access.padded = region->owned != nullptr;
    block.note_address(address);
    if (region->writable || region->has_unknown || use.writes() || use.polls) admit(warp, access);
  } else if (area.space == Space::shared) {
    access.rank = area.rank;
    access.origin = (area.rank < 0 ? block : block.peer(area.rank)).shared_memory() + access.base;
  } else if (area.space == Space::local) {
    access.origin = warp.local_memory(0) + access.base;
    access.lane_pitch = warp.local_pitch();
  } else {
    access.origin = block.grid().parameters.data() + access.base;
  }
  if (use.polls) warp.note_poll();

  access.changed = move(access);
  if (const std::vector<Observer*>& observers = block.observers().of(Event::accesses); !observers.empty())
    tell(observers, warp, access);
  if (access.changed != 0) block.note_change();
  if (area.region != nullptr && use.writes()) record_store(warp, access);
}

// Whether all of the pattern, from `address`, is aligned and lies in the area.
inline bool fits(const Warp& warp, const Area& area, const Pattern& pattern, std::uint64_t address) {
  const std::uint64_t bytes =
      area.space == Space::local ? std::min<std::uint64_t>(warp.local_bytes(), area.bytes) : area.bytes;
  const std::uint64_t first = address + pattern.lowest - area.address;
  return first < bytes && first + (pattern.highest - pattern.lowest) + pattern.bytes <= bytes &&
         ((address | pattern.any_bits) & (pattern.bytes - 1U)) == 0;
}

// The instruction's own access. Mostly all lanes fall in the array that it reached last time.
template <class MoveBytes>
[[gnu::always_inline]] inline Mask carry_out(Warp& warp, const Instruction& instruction, Mask lanes,
                                             const MoveBytes& move) {
  Worker& worker = warp.block().worker();
  Pattern& pattern = worker.last_accesses[instruction.pattern].pattern;
  const Area& area = worker.last_accesses[instruction.pattern].area;
  const MemoryUse& use = instruction.memory;
  const Slot& addresses = warp.in(instruction.first_in[0]);
  const bool wide = instruction.memory.wide_address;
  const int leader = first_lane(lanes);
  const std::uint64_t address =
      wide ? addresses.get(leader) + use.offset : static_cast<std::uint32_t>(addresses.low[leader] + use.offset);
  if (!worker.moves.find_pattern(pattern, addresses, wide, lanes, use.bytes) || !fits(warp, area, pattern, address)) {
    return carry_out(warp, request_of(warp, instruction, lanes), Move(std::cref(move)));
  }
  Access access{.pc = instruction.pc, .site = instruction.site, .use = use, .lanes = lanes, .pattern = &pattern};
  perform(warp, access, area, address, move);
  return 0;
}

// memcpy for the size of one access, which is several times as fast when that size is a constant.
inline void copy_access(std::byte* to, const std::byte* from, int bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, static_cast<std::size_t>(bytes));
  }
}

}  // namespace cudalab::sim
