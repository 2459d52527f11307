// The commonest operations, whose handlers have names so that runs.cpp can inline them. Highway includes this once for
// each target.
#if defined(CUDALAB_OPERATIONS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef CUDALAB_OPERATIONS_INL
#undef CUDALAB_OPERATIONS_INL
#else
#define CUDALAB_OPERATIONS_INL
#endif

#include <cmath>
#include <functional>

#include "device/sim/vector/lanewise-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudalab::sim::HWY_NAMESPACE {

// A GPU has one NaN in single precision.
template <class T>
HWY_INLINE T tidy(T value) {
  if constexpr (sizeof(T) == 8) return value;
  return std::isnan(value) ? std::bit_cast<float>(0x7FFFFFFF) : value;
}

template <bool Flush, class T>
HWY_INLINE T flushed(T value) {
  if constexpr (Flush) return std::abs(value) < 0x1p-126F ? std::copysign(T{0}, value) : value;
  return value;
}

template <bool Flush, class Operation>
struct Finished {
  template <class... Ins>
  auto operator()(Ins... in) const {
    return tidy(flushed<Flush>(Operation{}(flushed<Flush>(in)...)));
  }
};

struct Select {
  template <class T>
  T operator()(T a, T b, U32 first) const {
    return first != 0 ? a : b;
  }
};

struct MultiplyAdd {
  template <class T>
  T operator()(T a, T b, T c) const {
    if constexpr (std::is_integral_v<T>) {
      return a * b + c;
    } else {
      return std::fma(a, b, c);
    }
  }
};

struct ShiftLeft {
  template <class T>
  T operator()(T a, U32 by) const {
    return by < 8 * sizeof(T) ? a << T{by} : 0;
  }
};

struct ShiftRight {
  template <class T>
  T operator()(T a, U32 by) const {
    constexpr U32 last = 8 * sizeof(T) - 1;
    return by <= last || std::is_signed_v<T> ? a >> static_cast<T>(by < last ? by : last) : 0;
  }
};

template <class Relation>
struct Test {
  template <class T>
  U32 operator()(T a, T b) const {
    return predicate(Relation{}(a, b));
  }
};

struct Copy {
  template <class T>
  T operator()(T a) const {
    return a;
  }
};

template <class T>
constexpr Handler move = run_lanewise<Copy, T>;
template <class T>
constexpr Handler select = run_lanewise<Select, T, T, U32>;
template <template <class> class Operation, class T>
constexpr Handler binary = run_lanewise<Operation<T>, T, T>;
template <class T>
constexpr Handler multiply_add = run_lanewise<MultiplyAdd, T, T, T>;
template <class T>
constexpr Handler shift_left = run_lanewise<ShiftLeft, T, U32>;
template <class T>
constexpr Handler shift_right = run_lanewise<ShiftRight, T, U32>;
template <template <class> class Relation, class T>
constexpr Handler test = run_lanewise<Test<Relation<T>>, T, T>;
template <template <class> class Operation, class T, bool Flush = false>
constexpr Handler rounded = run_lanewise<Finished<Flush, Operation<T>>, T, T>;
template <class T, bool Flush = false>
constexpr Handler fused = run_lanewise<Finished<Flush, MultiplyAdd>, T, T, T>;

// Adding to an address is the commonest operation on 64 bits, and is quickest on the two halves as they lie.
inline void add_halves(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Group group;
  const Slot& a = warp.in(instruction.first_in[0]);
  const Slot& b = warp.in(instruction.first_in[1]);
  Slot& out = warp.out(instruction.first_out);
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    const auto addend = hn::LoadU(group, &a.low[first]);
    const auto low = hn::Add(addend, hn::LoadU(group, &b.low[first]));
    const auto high = hn::Add(hn::LoadU(group, &a.high[first]), hn::LoadU(group, &b.high[first]));
    write_group(out.high, first, hn::Sub(high, hn::VecFromMask(group, hn::Lt(low, addend))), lanes);
    write_group(out.low, first, low, lanes);
  }
}

// An index times an element's size. A power of two needs only shifts.
template <class T>
void multiply_wide(Warp& warp, const Instruction& instruction, Mask lanes) {
  const U32 factor = warp.in(instruction.first_in[1]).low[0];
  if (instruction.first_in[1].bank != Operand::constant || !std::has_single_bit(factor) || factor == 1 ||
      factor >> 31 != 0) {
    lanewise<T, T>([](T a, T b) { return static_cast<U64>(a) * static_cast<U64>(b); })(warp, instruction, lanes);
    return;
  }
  const hn::Rebind<T, Group> group;
  const int shift = std::countr_zero(factor);
  const Slot& a = warp.in(instruction.first_in[0]);
  Slot& out = warp.out(instruction.first_out);
#pragma GCC unroll 4
  for (int first = 0; first < warp_size; first += group_size) {
    const auto index = hn::LoadU(Group(), &a.low[first]);
    write_group(out.high, first, hn::BitCast(Group(), hn::ShiftRightSame(hn::BitCast(group, index), 32 - shift)),
                lanes);
    write_group(out.low, first, hn::ShiftLeftSame(index, shift), lanes);
  }
}

}  // namespace cudalab::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
