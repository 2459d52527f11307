// Integer arithmetic, logic, moves and comparisons, a vector of lanes at a time.

#include <algorithm>
#include <functional>

#include "device/sim/vector/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "device/sim/vector/integer.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle): it includes this file again for each target

#include "device/sim/vector/operations-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace cudalab::sim::HWY_NAMESPACE {
namespace {

// Where only the low bits of the result matter, signs and the bits above a narrow type make no difference.
template <class T>
Handler modular(std::string_view name) {
  if (name == "mov") return move<T>;
  if (name == "selp") return select<T>;
  if (name == "add") return binary<std::plus, T>;
  if (name == "sub") return binary<std::minus, T>;
  if (name == "mul.lo") return binary<std::multiplies, T>;
  if (name == "mad.lo") return multiply_add<T>;
  if (name == "neg") return lanewise<T>(std::negate<T>());
  if (name == "and") return binary<std::bit_and, T>;
  if (name == "or") return binary<std::bit_or, T>;
  if (name == "xor") return binary<std::bit_xor, T>;
  if (name == "not") return lanewise<T>(std::bit_not<T>());
  if (name == "shl") return shift_left<T>;
  return nullptr;
}

template <class T>
Handler ordered(std::string_view name) {
  if (name == "min") return lanewise<T, T>([](T a, T b) { return a < b ? a : b; });
  if (name == "max") return lanewise<T, T>([](T a, T b) { return a < b ? b : a; });
  return name == "shr" ? shift_right<T> : nullptr;
}

// Vectors cannot divide integers, but a double holds the quotient of two words well enough to cut it off exactly.
template <class T>
U32 quotient(T a, T b) {
  const auto size = [](T value) { return value < 0 ? 0 - static_cast<U32>(value) : static_cast<U32>(value); };
  const auto whole = static_cast<U32>(static_cast<double>(size(a)) / static_cast<double>(size(b) + (b == 0 ? 1 : 0)));
  return (a < 0) != (b < 0) ? 0 - whole : whole;
}

// Dividing by zero gives all ones, as on a GPU.
template <class T>
Handler of_words(std::string_view name) {
  if (name == "mul.wide") return multiply_wide<T>;
  if (name == "mad.wide") {
    return lanewise<T, T, U64>([](T a, T b, U64 c) { return static_cast<U64>(a) * static_cast<U64>(b) + c; });
  }
  if (name == "mul.hi") {
    return lanewise<T, T>([](T a, T b) { return static_cast<U32>(static_cast<U64>(a) * static_cast<U64>(b) >> 32); });
  }
  if (name == "div") return lanewise<T, T>([](T a, T b) { return quotient(a, b) | predicate(b == 0); });
  if (name == "rem") {
    return lanewise<T, T>(
        [](T a, T b) { return (static_cast<U32>(a) - quotient(a, b) * static_cast<U32>(b)) | predicate(b == 0); });
  }
  if (name == "abs") return lanewise<T>([](T a) { return a < 0 ? 0 - static_cast<U32>(a) : static_cast<U32>(a); });
  return ordered<T>(name);
}

Handler integer_handler(std::string_view name, Type type) {
  if (type.bytes() == 8) {
    if (name == "add") return add_halves;
    if (const Handler handler = modular<U64>(name)) return handler;
    return type.is_signed() ? ordered<S64>(name) : ordered<U64>(name);
  }
  if (const Handler handler = modular<U32>(name)) return handler;
  if (type.bits != 32) return nullptr;
  return type.is_signed() ? of_words<S32>(name) : of_words<U32>(name);
}

// `mode` is the set of outcomes to accept: see instructions/comparisons.cpp. Narrow integers are moved to the top.
template <class T>
struct Compare {
  explicit Compare(const Instruction& instruction)
      : less(predicate((instruction.mode & 1) != 0)),
        equal(predicate((instruction.mode & 2) != 0)),
        greater(predicate((instruction.mode & 4) != 0)),
        unordered(predicate((instruction.mode & 8) != 0)),
        spare(8 * sizeof(T) - instruction.source_type.bits) {}

  U32 operator()(T a, T b) const {
    if constexpr (std::is_integral_v<T> && sizeof(T) == 4) {
      a = static_cast<T>(static_cast<U32>(a) << spare);
      b = static_cast<T>(static_cast<U32>(b) << spare);
    }
    const U32 is_less = predicate(a < b);
    const U32 is_equal = predicate(a == b);
    const U32 is_greater = predicate(a > b);
    return (is_less & less) | (is_equal & equal) | (is_greater & greater) |
           (~(is_less | is_equal | is_greater) & unordered);
  }

  U32 less, equal, greater, unordered, spare;
};

template <class T>
constexpr Handler compare = run_lanewise<Compare<T>, T, T>;

// The commonest comparisons have handlers of their own.
template <class T>
Handler compare_words(U32 accepted) {
  using Same = std::conditional_t<std::is_integral_v<T>, U32, T>;
  switch (accepted) {
    case 1: return test<std::less, T>;
    case 2: return test<std::equal_to, Same>;
    case 3: return test<std::less_equal, T>;
    case 4: return test<std::greater, T>;
    case 6: return test<std::greater_equal, T>;
    case std::is_integral_v<T> ? 5: 13 : return test<std::not_equal_to, Same>;
    default: return compare<T>;
  }
}

Handler comparison_handler(Type type, U32 accepted) {
  if (type == ptx::f32) return compare_words<float>(accepted);
  if (type.is_float()) return type == ptx::f64 ? compare<double> : nullptr;
  if (type.bits == 64) return type.is_signed() ? compare<S64> : compare<U64>;
  if (type.bits == 32) return type.is_signed() ? compare_words<S32>(accepted) : compare_words<U32>(accepted);
  return type.is_signed() ? compare<S32> : compare<U32>;
}

}  // namespace
}  // namespace cudalab::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cudalab::sim {

HWY_EXPORT(integer_handler);
HWY_EXPORT(comparison_handler);

Handler find_integer_handler(std::string_view operation, Type type) {
  return HWY_DYNAMIC_DISPATCH(integer_handler)(operation, type);
}

Handler find_comparison_handler(Type type, std::uint32_t accepted) {
  return HWY_DYNAMIC_DISPATCH(comparison_handler)(type, accepted);
}

}  // namespace cudalab::sim
#endif
