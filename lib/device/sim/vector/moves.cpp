// Finding the pattern of a warp's addresses, and moving its words, a vector of lanes at a time.

#include <algorithm>

#include "device/sim/exec/access.hpp"
#include "device/sim/vector/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/sim/vector/moves.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle): it includes this file again for each target

#include "device/sim/vector/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudalab::sim::HWY_NAMESPACE {
namespace {

using Signed = hn::RebindToSigned<Group>;

constexpr Mask whole_group = all_lanes >> (warp_size - group_size);
constexpr S32 farthest = 1 << 30;

// What follows from the offsets.
HWY_NOINLINE void describe(Pattern& pattern) {
  const Signed group;
  const Mask lanes = pattern.lanes;
  pattern.in_windows = pattern.in_rows = 0;
  pattern.lowest = pattern.highest = 0;
  pattern.memo = {};

  std::array<S32, warp_size + 1> before;
  before[0] = 0;
  std::ranges::copy(pattern.offsets, before.begin() + 1);
  U32 any_bits = 0;
  for (const S32 offset : pattern.offsets) any_bits |= static_cast<U32>(offset);
  pattern.any_bits = any_bits;

  Mask following = 0;
  for (int first = 0; first < warp_size; first += group_size) {
    const Mask own = whole_group << first;
    if ((lanes & own) == 0) continue;
    const auto offsets = hn::LoadU(group, &pattern.offsets[first]);
    const auto step = hn::Sub(offsets, hn::LoadU(group, &before[first]));
    following |=
        lanes_of(group, hn::Or(hn::Eq(step, hn::Zero(group)), hn::Eq(step, hn::Set(group, pattern.bytes))), first);

    const auto active = hn::IfThenElse(hn::RebindMask(group, chosen_in_group(lanes, first)), offsets,
                                       hn::Set(group, pattern.offsets[first_lane(lanes & own)]));
    const S32 lowest = hn::GetLane(hn::MinOfLanes(group, active));
    const S32 highest = hn::GetLane(hn::MaxOfLanes(group, active));
    pattern.lowest = std::min(pattern.lowest, lowest);
    pattern.highest = std::max(pattern.highest, highest);
    if (S64{highest} - lowest >= 4 * group_size) continue;

    const auto places = hn::ShiftRight<2>(hn::Sub(active, hn::Set(group, lowest)));
    hn::StoreU(places, group, &pattern.places[first]);
    pattern.windows[first] = lowest;
    pattern.in_windows |= own;
    if ((lanes & own) == own && hn::AllTrue(group, hn::Eq(places, hn::Iota(group, 0)))) pattern.in_rows |= own;
  }
  pattern.span_starts = lanes & ~(following & lanes << 1);
}

bool find_pattern(Pattern& pattern, const Slot& addresses, bool wide, Mask lanes, int bytes) {
  const Group group;
  const int leader = first_lane(lanes);
  const auto low = hn::Set(group, addresses.low[leader]);
  const auto high = hn::Set(group, addresses.high[leader]);
  auto changes = hn::Zero(group);
  auto strays = hn::Zero(group);
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    const auto chosen = chosen_in_group(lanes, first);
    const auto own = hn::LoadU(group, &addresses.low[first]);
    const auto offsets = hn::IfThenElseZero(chosen, hn::Sub(own, low));
    auto* const kept = reinterpret_cast<U32*>(&pattern.offsets[first]);
    changes = hn::Or(changes, hn::Xor(offsets, hn::LoadU(group, kept)));
    hn::StoreU(offsets, group, kept);
    if (!wide) continue;
    // The high half of the difference must be the sign of its low half.
    const auto above =
        hn::Add(hn::Sub(hn::LoadU(group, &addresses.high[first]), high), hn::VecFromMask(group, hn::Lt(own, low)));
    strays = hn::Or(strays, hn::IfThenElseZero(chosen, hn::Add(above, hn::ShiftRight<31>(offsets))));
  }
  if (lanes != pattern.lanes || bytes != pattern.bytes || !hn::AllTrue(group, hn::Eq(changes, hn::Zero(group)))) {
    pattern.lanes = lanes;
    pattern.bytes = bytes;
    describe(pattern);
  }
  return hn::AllTrue(group, hn::Eq(strays, hn::Zero(group))) && pattern.lowest > -farthest &&
         pattern.highest < farthest;
}

void fill(Words& to, U32 value, Mask lanes) {
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) write_group(to, first, hn::Set(Group(), value), lanes);
}

void load(Words& to, const std::byte* origin, const Pattern& pattern) {
  const Group group;
  const Mask lanes = pattern.lanes;
  const Mask in_windows = pattern.in_windows;
  if (pattern.lowest == pattern.highest) {
    U32 word = 0;
    std::memcpy(&word, origin, sizeof word);
    fill(to, word, lanes);
    return;
  }
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    if (has_lane(pattern.in_rows, first)) {
      hn::StoreU(hn::LoadU(group, reinterpret_cast<const U32*>(origin + pattern.windows[first])), group, &to[first]);
    } else if (has_lane(in_windows, first)) {
      const auto window = hn::LoadU(group, reinterpret_cast<const U32*>(origin + pattern.windows[first]));
      const auto places = hn::IndicesFromVec(group, hn::LoadU(Signed(), &pattern.places[first]));
      write_group(to, first, hn::TableLookupLanes(window, places), lanes);
    } else if ((lanes & whole_group << first) != 0) {
      const auto offsets = hn::LoadU(Signed(), &pattern.offsets[first]);
      write_group(to, first, hn::GatherOffset(group, reinterpret_cast<const U32*>(origin), offsets), lanes);
    }
  }
}

// Returns the lanes that changed memory.
Mask store(std::byte* origin, const Words& from, const Pattern& pattern) {
  const Group group;
  Mask changed = 0;
  for (int first = 0; first < warp_size; first += group_size) {
    if (has_lane(pattern.in_rows, first)) {
      auto* const row = reinterpret_cast<U32*>(origin + pattern.windows[first]);
      const auto values = hn::LoadU(group, &from[first]);
      changed |= lanes_of(group, hn::Ne(values, hn::LoadU(group, row)), first);
      hn::StoreU(values, group, row);
      continue;
    }
    for (const int lane : EachLane{pattern.lanes & whole_group << first}) {
      U32 old = 0;
      std::memcpy(&old, origin + pattern.offsets[lane], sizeof old);
      std::memcpy(origin + pattern.offsets[lane], &from[lane], sizeof old);
      changed |= static_cast<Mask>(old != from[lane]) << lane;
    }
  }
  return changed;
}

// In an allocation, or in the block's own shared memory.
HWY_INLINE std::byte* place_of(Block& block, const Area& area, U64 address) {
  const Region* const region = area.region;
  return region != nullptr ? region->data + (address - region->address)
                           : block.shared_memory() + (address - area.window);
}

// From warp to warp, or round a loop, an instruction's address mostly moves in equal steps. They are often too long for
// the host to foresee.
HWY_INLINE void prefetch(LastAccess& last, const std::byte* origin) {
  const auto place = std::bit_cast<std::uintptr_t>(origin);
  const std::uintptr_t ahead = place + 2 * (place - std::exchange(last.place, place));
  __builtin_prefetch(std::bit_cast<const void*>(ahead));
  __builtin_prefetch(std::bit_cast<const void*>(ahead + 64));
}

HWY_INLINE void open_to_loads(LastAccess& last, Extent neighbours, U64 address, const std::byte* origin) {
  const Pattern& pattern = last.pattern;
  const U64 bytes = U64{neighbours.bytes} + (pattern.highest - pattern.lowest) + pattern.bytes;
  if (bytes > last.area.bytes) return;
  last.open = {.first = last.area.address + neighbours.offset - pattern.lowest,
               .addresses = last.area.bytes - bytes + 1};
  if (address - last.open.first < last.open.addresses) last.open.origin = origin;
}

// The usual case: the lanes' words all lie in the array that the instruction reached last time.
template <bool Wide, class MoveBytes>
HWY_INLINE void access_quickly(Warp& warp, const Instruction& instruction, Mask lanes, const MoveBytes& move) {
  Block& block = warp.block();
  LastAccess& last = block.worker().last_accesses[instruction.pattern];
  Pattern& pattern = last.pattern;
  const Area& area = last.area;
  last.open = {};
  const MemoryUse& use = instruction.memory;
  const Slot& addresses = warp.in(instruction.first_in[0]);
  const int leader = first_lane(lanes);
  const U64 address = Wide ? addresses.get(leader) + use.offset : static_cast<U32>(addresses.low[leader] + use.offset);
  const Region* const region = area.region;
  const bool padded = region != nullptr ? region->owned != nullptr : area.space == Space::shared && area.rank < 0;
  if (!padded || !find_pattern(pattern, addresses, Wide, lanes, use.bytes) || !fits(warp, area, pattern, address))
    return instruction.general(warp, instruction, lanes);

  std::byte* const origin = place_of(block, area, address);
  if (Wide) prefetch(last, origin);
  const bool leaves_record = region != nullptr && (region->writable || region->has_unknown || use.writes());
  if (leaves_record || !block.observers().of(Event::accesses).empty()) {
    Access access{.pc = instruction.pc, .site = instruction.site, .use = use, .lanes = lanes, .pattern = &pattern};
    perform(warp, access, area, address, [&](const Access& found) { return move(found.origin, pattern); });
    return;
  }
  if (!use.writes()) open_to_loads(last, instruction.neighbours, address, origin);
  if (move(origin, pattern) != 0) block.note_change();
  if (region != nullptr) block.note_address(address);
}

HWY_NOINLINE void load_several(Warp& warp, const Instruction& instruction, const std::byte* origin,
                               const Pattern& pattern) {
  for (int word = 0; 4 * word < pattern.bytes; ++word)
    load(warp.out(instruction.out[word]).low, origin + 4 * word, pattern);
}

HWY_INLINE void load_results(Warp& warp, const Instruction& instruction, const std::byte* origin,
                             const Pattern& pattern) {
  if (pattern.bytes > 4) return load_several(warp, instruction, origin, pattern);
  load(warp.out(instruction.first_out).low, origin, pattern);
}

template <bool Wide>
HWY_NOINLINE HWY_FLATTEN void load_afresh(Warp& warp, const Instruction& instruction, Mask lanes) {
  access_quickly<Wide>(warp, instruction, lanes, [&](const std::byte* origin, const Pattern& pattern) HWY_ATTR {
    load_results(warp, instruction, origin, pattern);
    return Mask{0};
  });
}

// Whether a whole warp's addresses still have the pattern.
template <bool Wide>
HWY_INLINE bool keeps_pattern(const Pattern& pattern, const Slot& addresses) {
  const Group group;
  auto changes = hn::Zero(group);
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    const auto offsets = hn::Sub(hn::LoadU(group, &addresses.low[first]), hn::Set(group, addresses.low[0]));
    changes =
        hn::Or(changes, hn::Xor(offsets, hn::LoadU(group, reinterpret_cast<const U32*>(&pattern.offsets[first]))));
    if (Wide)
      changes = hn::Or(changes, hn::Xor(hn::LoadU(group, &addresses.high[first]), hn::Set(group, addresses.high[0])));
  }
  const S64 low = addresses.low[0];
  const bool wraps = Wide && ((low + pattern.lowest) | (low + pattern.highest)) >> 32 != 0;
  return !wraps && hn::AllTrue(group, hn::Eq(changes, hn::Zero(group)));
}

// More usual still: nobody observes, and only the first lane's address differs from last time.
template <bool Wide>
HWY_NOINLINE HWY_FLATTEN void load_again(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = warp.block();
  LastAccess& last = block.worker().last_accesses[instruction.pattern];
  const Slot& addresses = warp.in(instruction.first_in[0]);
  const U64 offset = instruction.memory.offset;
  const U64 address = Wide ? addresses.get(0) + offset : static_cast<U32>(addresses.low[0] + offset);
  const Region* const region = last.area.region;
  const bool leaves_record =
      region != nullptr && (region->writable || region->has_unknown || block.remembers_addresses());
  if ((lanes & last.pattern.lanes) != all_lanes || address - last.open.first >= last.open.addresses ||
      address % 4 != 0 || last.pattern.bytes != 4 || leaves_record || !keeps_pattern<Wide>(last.pattern, addresses)) {
    return load_afresh<Wide>(warp, instruction, lanes);
  }
  const std::byte* const origin = place_of(block, last.area, address);
  if (Wide) prefetch(last, origin);
  last.open.origin = origin;
  load(warp.out(instruction.first_out).low, origin, last.pattern);
}

template <bool Wide>
void quick_load(Warp& warp, const Instruction& instruction, Mask lanes) {
  const bool observed = !warp.block().observers().of(Event::accesses).empty();
  if (observed) return load_afresh<Wide>(warp, instruction, lanes);
  load_again<Wide>(warp, instruction, lanes);
}

template <bool Wide>
HWY_FLATTEN void neighbouring_load(Warp& warp, const Instruction& instruction, Mask lanes) {
  const LastAccess& first = warp.block().worker().last_accesses[instruction.first_pattern];
  if (first.open.origin == nullptr) return quick_load<Wide>(warp, instruction, lanes);
  load_results(warp, instruction, first.open.origin + instruction.distance, first.pattern);
}

template <bool Wide>
HWY_FLATTEN void quick_store(Warp& warp, const Instruction& instruction, Mask lanes) {
  access_quickly<Wide>(warp, instruction, lanes, [&](std::byte* origin, const Pattern& pattern) HWY_ATTR {
    return store(origin, warp.in(instruction.first_in[1]).low, pattern);
  });
}

void copy(Words& to, const Words& from, Mask lanes) { write_lanes(to, from, lanes); }

const VectorMoves* moves() {
  static constexpr VectorMoves all{.find_pattern = find_pattern,
                                   .load = load,
                                   .quick_load = {quick_load<false>, quick_load<true>},
                                   .quick_store = {quick_store<false>, quick_store<true>},
                                   .neighbouring_load = {neighbouring_load<false>, neighbouring_load<true>},
                                   .copy = copy,
                                   .fill = fill,
                                   .true_lanes = lanes_where};
  return &all;
}

}  // namespace
}  // namespace cudalab::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudalab::sim {

HWY_EXPORT(moves);

const VectorMoves& vector_moves() { return *HWY_DYNAMIC_DISPATCH(moves)(); }

void limit_vector_bits(int bits) {
  hwy::DisableTargets((bits < 512 ? HWY_AVX3 : 0) | (bits < 256 ? HWY_AVX2 : 0));
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
}

}  // namespace cudalab::sim
#endif
