// Arithmetic and conversions in single and double precision, a vector of lanes at a time.
// Each gives the same bits as its general form in instructions/.

#include <cmath>
#include <numbers>

#include "device/sim/vector/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/sim/vector/floating.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle): it includes this file again for each target

#include "device/sim/vector/operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudalab::sim::HWY_NAMESPACE {
namespace {

template <class T>
HWY_INLINE T least(T a, T b) {
  const T either = std::copysign(T{1}, b) < 0 ? b : a;  // of two zeros, the negative one
  const T lower = b < a ? b : a;
  return std::isnan(a) ? b : (a == b ? either : lower);
}

template <bool Flush, class... Ins, class Operation>
Handler arithmetic(Operation /*operation*/) {
  return run_lanewise<Finished<Flush, Operation>, Ins...>;
}

// 2^x, from the series of its fraction. For every float it rounds as the host's exp2 of a double does.
HWY_INLINE float power_of_two(float x) {
  constexpr auto terms = [] {
    std::array<double, 14> series{1};
    for (std::size_t at = 1; at < series.size(); ++at)
      series[at] = series[at - 1] * std::numbers::ln2 / static_cast<double>(at);
    return series;
  }();
  constexpr double rounder = 0x1.8p52;  // adding it leaves the nearest whole number in the low bits
  const double within = x < -200 ? -200 : (x > 200 ? 200 : x);
  const double shifted = within + rounder;
  const double fraction = within - (shifted - rounder);
  double sum = 0;
#pragma GCC unroll 14
  for (std::size_t at = terms.size(); at > 0; --at) sum = sum * fraction + terms[at - 1];
  return static_cast<float>(sum * std::bit_cast<double>((std::bit_cast<U64>(shifted) + 1023) << 52));
}

// The host's library has these for one number at a time, so lanes that take no part are left out.
template <bool Flush, class Operation>
Handler from_library(Operation /*operation*/) {
  return [](Warp& warp, const Instruction& instruction, Mask lanes) {
    const Slot& in = warp.in(instruction.in[0]);
    Slot& out = warp.out(instruction.out[0]);
    for (const int lane : EachLane{lanes}) out.set(lane, Finished<Flush, Operation>{}(in.get<float>(lane)));
  };
}

template <class T, bool Flush>
Handler of_format(std::string_view name) {
  if (name == "add") return rounded<std::plus, T, Flush>;
  if (name == "sub") return rounded<std::minus, T, Flush>;
  if (name == "mul") return rounded<std::multiplies, T, Flush>;
  if (name == "div") return arithmetic<Flush, T, T>([](T a, T b) { return a / b; });
  if (name == "fma" || name == "mad") return fused<T, Flush>;
  if (name == "min") return arithmetic<Flush, T, T>([](T a, T b) { return least(a, b); });
  if (name == "max") return arithmetic<Flush, T, T>([](T a, T b) { return -least(-a, -b); });
  if (name == "neg") return arithmetic<Flush, T>([](T a) { return -a; });
  if (name == "abs") return arithmetic<Flush, T>([](T a) { return std::abs(a); });
  if (name == "rcp") return arithmetic<Flush, T>([](T a) { return 1 / a; });
  if (name == "sqrt") return arithmetic<Flush, T>([](T a) { return std::sqrt(a); });
  if (name == "rsqrt") return arithmetic<Flush, T>([](T a) { return static_cast<T>(1 / std::sqrt(double{a})); });
  if constexpr (sizeof(T) == 4) {
    if (name == "div.approx") {  // it multiplies by the reciprocal, which is zero for the largest divisors
      return arithmetic<Flush, T, T>(
          [](T a, T b) { return std::abs(b) > 0x1p126F ? a * std::copysign(T{0}, b) : a / b; });
    }
    if (name == "ex2") return arithmetic<Flush, T>([](T a) HWY_ATTR { return power_of_two(a); });
    if (name == "lg2") return from_library<Flush>([](T a) { return static_cast<T>(std::log2(double{a})); });
    if (name == "sin") return from_library<Flush>([](T a) { return static_cast<T>(std::sin(double{a})); });
    if (name == "cos") return from_library<Flush>([](T a) { return static_cast<T>(std::cos(double{a})); });
  }
  return nullptr;
}

Handler floating_handler(std::string_view name, Type type, bool flush) {
  if (type == ptx::f32) return flush ? of_format<float, true>(name) : of_format<float, false>(name);
  return type == ptx::f64 && !flush ? of_format<double, false>(name) : nullptr;
}

// Between integers of up to 32 bits: the bits that both types have, extended by the narrower one's sign.
struct Resize {
  explicit Resize(const Instruction& instruction)
      : from(instruction.source_type.bits < 32 ? instruction.source_type : ptx::b32), to(instruction.type) {}

  struct Width {
    Width(Type type) : kept(type.bits < 32 ? (1U << type.bits) - 1 : ~0U), sign(type.is_signed() ? kept / 2 + 1 : 0) {}
    U32 operator()(U32 value) const { return ((value & kept) ^ sign) - sign; }
    U32 kept, sign;
  };

  U32 operator()(U32 value) const { return to(from(value)); }
  Width from, to;
};

template <class To, class Signed>
Handler from_integer(bool is_signed) {
  using Word = std::conditional_t<sizeof(Signed) == 8, U64, U32>;
  return is_signed
             ? lanewise<Word>([](Word a) { return static_cast<To>(static_cast<Signed>(a)); })
             : lanewise<Word>([](Word a) { return static_cast<To>(static_cast<std::make_unsigned_t<Signed>>(a)); });
}

template <class To>
Handler from_integer(Type from) {
  switch (from.bits) {
    case 8: return from_integer<To, std::int8_t>(from.is_signed());
    case 16: return from_integer<To, std::int16_t>(from.is_signed());
    case 32: return from_integer<To, S32>(from.is_signed());
    default: return from_integer<To, S64>(from.is_signed());
  }
}

// Values beyond the range stop at its ends. A NaN gives zero, or from a double the top bit.
template <class From, class To, class Round>
Handler to_word() {
  return lanewise<From>([](From a) -> U32 {
    constexpr To lowest = std::is_signed_v<To> ? INT32_MIN : 0;
    constexpr From beyond = std::is_signed_v<To> ? 0x1p31 : 0x1p32;
    const From whole = Round{}(a);
    const auto within = static_cast<To>(whole > From{lowest} && whole < beyond ? whole : 0);
    if (sizeof(From) == 8 && std::isnan(a)) return 1U << 31;
    return whole >= beyond ? ~lowest : (whole <= From{lowest} ? lowest : within);
  });
}

template <class From, class Round>
Handler rounded_to(Type to, Round round) {
  if (to == ptx::s32) return to_word<From, S32, Round>();
  if (to == ptx::u32) return to_word<From, U32, Round>();
  return to == ptx::f32 && sizeof(From) == 4 ? arithmetic<false, From>(round) : nullptr;
}

template <class From>
Handler whole_handler(Type to, Rounding rounding) {
  switch (rounding) {
    case Rounding::zero: return rounded_to<From>(to, [](From a) { return std::trunc(a); });
    case Rounding::down: return rounded_to<From>(to, [](From a) { return std::floor(a); });
    case Rounding::up: return rounded_to<From>(to, [](From a) { return std::ceil(a); });
    default: return rounded_to<From>(to, [](From a) { return std::nearbyint(a); });
  }
}

Handler conversion_handler(const Instruction& instruction, bool to_whole) {
  const Type to = instruction.type;
  const Type from = instruction.source_type;
  const bool wide = instruction.out[0].wide;
  if (instruction.flush_subnormals || wide != (to.bits == 64)) return nullptr;
  if (instruction.saturate) {
    if (to != ptx::f32 || from != ptx::f32 || to_whole) return nullptr;
    return lanewise<float>([](float a) { return a > 0 ? (a < 1 ? a : 1) : 0; });
  }
  if (to_whole && from == ptx::f64) return whole_handler<double>(to, instruction.rounding);
  if (to_whole) return from == ptx::f32 ? whole_handler<float>(to, instruction.rounding) : nullptr;
  if (instruction.rounding != Rounding::nearest) return nullptr;
  if (to == ptx::f64 && from == ptx::f32) return lanewise<float>([](float a) { return double{a}; });
  if (to == ptx::f32 && from == ptx::f64) return lanewise<double>([](double a) { return tidy(static_cast<float>(a)); });
  if (from.is_float()) return nullptr;
  if (to.is_float()) return to == ptx::f32 ? from_integer<float>(from) : (wide ? from_integer<double>(from) : nullptr);
  return wide ? from_integer<U64>(from) : run_lanewise<Resize, U32>;
}

}  // namespace
}  // namespace cudalab::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudalab::sim {

HWY_EXPORT(floating_handler);
HWY_EXPORT(conversion_handler);

Handler find_floating_handler(std::string_view operation, Type type, bool flush_subnormals) {
  return HWY_DYNAMIC_DISPATCH(floating_handler)(operation, type, flush_subnormals);
}

Handler find_conversion_handler(const Instruction& instruction, bool to_whole) {
  return HWY_DYNAMIC_DISPATCH(conversion_handler)(instruction, to_whole);
}

}  // namespace cudalab::sim
#endif
