// Runs an operation in which each lane minds its own operands. Highway includes this once for each target.
#if defined(CUDALAB_LANEWISE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDALAB_LANEWISE_INL
#undef CUDALAB_LANEWISE_INL
#else
#define CUDALAB_LANEWISE_INL
#endif

#include <hwy/highway.h>

#include <cstring>
#include <utility>

#include "device/sim/exec/warp.hpp"
#include "device/sim/vector/vectors.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudalab::sim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using U32 = std::uint32_t;
using U64 = std::uint64_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

// The lanes that one vector serves.
using Group = hn::CappedTag<U32, 16>;
inline constexpr int group_size = static_cast<int>(hn::MaxLanes(Group()));

HWY_INLINE auto chosen_in_group(Mask lanes, int first) {
  return hn::TestBit(hn::Set(Group(), lanes), hn::LoadU(Group(), &lane_bits[first]));
}

HWY_INLINE void write_group(Words& to, int first, hn::Vec<Group> values, Mask lanes) {
  if (lanes != all_lanes)
    values = hn::IfThenElse(chosen_in_group(lanes, first), values, hn::LoadU(Group(), &to[first]));
  hn::StoreU(values, Group(), &to[first]);
}

HWY_INLINE void write_lanes(Words& to, const Words& from, Mask lanes) {
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    write_group(to, first, hn::LoadU(Group(), &from[first]), lanes);
  }
}

template <class Tag, class Chosen>
HWY_INLINE Mask lanes_of(Tag tag, Chosen chosen, int first) {
  U64 bits = 0;
  hn::StoreMaskBits(tag, chosen, reinterpret_cast<std::uint8_t*>(&bits));
  return static_cast<Mask>(bits) << first;
}

HWY_INLINE Mask lanes_where(const Words& predicate) {
  Mask lanes = 0;
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    lanes |= lanes_of(Group(), hn::MaskFromVec(hn::LoadU(Group(), &predicate[first])), first);
  }
  return lanes;
}

// `operation` takes Ins... and runs on all 32 lanes, in a loop that the compiler turns into this target's vectors.
template <class... Ins, class Operation, std::size_t... Index>
HWY_INLINE void run_on_lanes(Warp& warp, const Instruction& instruction, Mask lanes, Operation operation,
                             std::index_sequence<Index...> /*indices*/) {
  using Out = std::invoke_result_t<Operation, Ins...>;
  const std::array<const Slot*, sizeof...(Ins)> in{&warp.in(instruction.first_in[Index])...};
  Slot& out = warp.out(instruction.first_out);
  Slot result;
#ifndef __clang__
#pragma GCC unroll 4
#endif
  for (int lane = 0; lane < warp_size; ++lane) result.set<Out>(lane, operation(in[Index]->template get<Ins>(lane)...));

  write_lanes(out.low, result.low, lanes);
  if constexpr (sizeof(Out) == 8) write_lanes(out.high, result.high, lanes);
}

template <class Operation, class... Ins>
HWY_FLATTEN void run_lanewise(Warp& warp, const Instruction& instruction, Mask lanes) {
  if constexpr (std::is_constructible_v<Operation, const Instruction&>) {
    run_on_lanes<Ins...>(warp, instruction, lanes, Operation(instruction), std::index_sequence_for<Ins...>{});
  } else {
    run_on_lanes<Ins...>(warp, instruction, lanes, Operation{}, std::index_sequence_for<Ins...>{});
  }
}

// The handler of an operation that is given as a lambda.
template <class... Ins, class Operation>
Handler lanewise(Operation /*operation*/) {
  return run_lanewise<Operation, Ins...>;
}

}  // namespace cudalab::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
