// The simulator's innermost loop: one straight run after another, with the commonest handlers inlined.

#include "device/sim/exec/block.hpp"
#include "device/sim/vector/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/sim/vector/runs.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle): it includes this file again for each target

#include "device/sim/vector/operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudalab::sim::HWY_NAMESPACE {
namespace {

// Nothing breaks when one is missing here: it is then called like any other.
constexpr std::array inlined{fused<float>,
                             binary<std::plus, U32>,
                             Handler{add_halves},
                             Handler{multiply_wide<S32>},
                             multiply_add<U32>,
                             move<U32>,
                             rounded<std::plus, float>,
                             rounded<std::multiplies, float>,
                             test<std::less, S32>,
                             test<std::greater_equal, S32>,
                             test<std::greater, S32>,
                             test<std::equal_to, U32>,
                             test<std::not_equal_to, U32>,
                             binary<std::bit_or, U32>,
                             binary<std::bit_and, U32>,
                             shift_left<U32>,
                             shift_right<U32>,
                             select<U32>,
                             rounded<std::minus, float>,
                             binary<std::multiplies, U32>,
                             test<std::less, U32>,
                             test<std::greater_equal, U32>,
                             test<std::greater, U32>};
constexpr int guarded_site = std::ssize(inlined) + open_call_sites;

HWY_NOINLINE void run_guarded(Warp& warp, const Instruction& instruction, Mask lanes) {
  lanes &= lanes_where(warp.out(*instruction.guard).low) ^ (instruction.guard_negated ? all_lanes : 0);
  if (lanes != 0) instruction.run(warp, instruction, lanes);
}

// Many virtual machines predict an indirect call only by its last target, and a miss costs more than most handlers do.
// Ordinary branches are predicted well. So a few of those lead to the handler's code, or to a call that has only ever
// had this one target.
template <int First = 0, int Count = guarded_site + 1>
HWY_INLINE void call_handler(Warp& warp, const HandlerCall& call, Mask lanes) {
  if constexpr (Count > 1) {
    constexpr int half = Count / 2;
    if (call.site < First + half) return call_handler<First, half>(warp, call, lanes);
    call_handler<First + half, Count - half>(warp, call, lanes);
  } else if constexpr (First < std::ssize(inlined)) {
    constexpr Handler handler = inlined[First];
    handler(warp, *call.instruction, lanes);
  } else if constexpr (First == guarded_site) {
    run_guarded(warp, *call.instruction, lanes);
  } else {
    call.instruction->run(warp, *call.instruction, lanes);
    asm volatile("" : : "n"(First));  // keeps the compiler from merging the calls again
  }
}

template <bool WholeWarp>
HWY_INLINE const Instruction& run_lanes(Warp& warp, const StraightRun* run, Path& path, std::uint32_t limit,
                                        std::int64_t until) {
  const Mask lanes = WholeWarp ? all_lanes : path.lanes;
  std::int64_t& work = warp.block().work;
  for (;;) {
    for (const HandlerCall& call : run->calls) call_handler(warp, call, lanes);

    const Instruction& last = *run->last;
    const StraightRun::Way* way = &run->ways[1];
    if (last.flow == Flow::branch && last.guard) {
      const Mask holds = lanes_where(warp.out(*last.guard).low) & lanes;
      if (holds == 0) {
        way = run->ways.data();
        asm volatile("");  // a branch is predicted, where a conditional move would wait for the guard
      } else if (holds != lanes) {
        return last;
      }
    }
    if (way->to == nullptr || way->rank >= limit || work >= until || warp.has_polled()) return last;
    run = way->to;
    path.rank = way->rank;
    work += run->work;
  }
}

HWY_FLATTEN const Instruction& run_ahead(Warp& warp, const StraightRun& run, Path& path, std::uint32_t limit,
                                         std::int64_t until) {
  return path.lanes == all_lanes ? run_lanes<true>(warp, &run, path, limit, until)
                                 : run_lanes<false>(warp, &run, path, limit, until);
}

const RunHandlers* handlers() {
  static constexpr RunHandlers all{run_ahead, inlined, guarded_site};
  return &all;
}

}  // namespace
}  // namespace cudalab::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudalab::sim {

HWY_EXPORT(handlers);

const RunHandlers& run_handlers() { return *HWY_DYNAMIC_DISPATCH(handlers)(); }

}  // namespace cudalab::sim
#endif
