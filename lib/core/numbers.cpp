#include "core/numbers.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>
#include <unordered_set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

// Arithmetic here saturates, so this value stands for every number that is too large.
constexpr std::int64_t too_large = INT64_MAX;

[[noreturn]] void refuse(std::string_view flag, std::string_view text, std::string_view why) {
  throw Error(ExitCode::usage, textf("{} {} {}.", flag, in_quotes(text), why));
}

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

// Digits, with single underscores between them.
std::optional<std::int64_t> digits_value(std::string_view text) {
  if (text.empty() || !is_digit(text.front()) || !is_digit(text.back()) || text.find("__") != std::string_view::npos) {
    return std::nullopt;
  }
  std::int64_t value = 0;
  for (const char letter : text) {
    if (letter == '_') continue;
    if (!is_digit(letter)) return std::nullopt;
    const std::int64_t shifted = saturating_product(value, 10);
    value = shifted > too_large - 9 ? too_large : shifted + (letter - '0');
  }
  return value;
}

std::int64_t power(std::int64_t base, std::int64_t exponent) {
  std::int64_t value = 1;
  for (int step = 0; step < std::min<std::int64_t>(exponent, 64); ++step) value = saturating_product(value, base);
  return value;
}

// Takes a unit or an exponent off the end of `text`, and gives the factor that it stands for.
std::optional<std::int64_t> take_factor(std::string_view& text) {
  constexpr std::string_view units = "kmg";
  const std::size_t at = text.find_first_of("kmge");
  if (at == std::string_view::npos) return 1;
  const char letter = text[at];
  std::string_view rest = text.substr(at + 1);
  text = text.substr(0, at);
  if (letter != 'e') {
    if (!rest.empty() && rest != "ib") return std::nullopt;
    return power(kib, static_cast<std::int64_t>(units.find(letter)) + 1);
  }
  if (rest.starts_with('+')) rest.remove_prefix(1);
  const auto exponent = digits_value(rest);
  return exponent ? std::optional(power(10, *exponent)) : std::nullopt;
}

// Absent for text that is malformed or not a whole number.
std::optional<std::int64_t> whole_value(std::string_view text) {
  if (const std::size_t caret = text.find('^'); caret != std::string_view::npos) {
    const auto base = digits_value(text.substr(0, caret));
    const auto exponent = digits_value(text.substr(caret + 1));
    return base && exponent ? std::optional(power(*base, *exponent)) : std::nullopt;
  }

  const auto factor = take_factor(text);
  const std::size_t point = text.find('.');
  const auto whole = digits_value(text.substr(0, point));
  if (!factor || !whole) return std::nullopt;
  const std::int64_t value = saturating_product(*whole, *factor);
  if (point == std::string_view::npos) return value;

  // 1.5K and 2.5e6 are whole numbers too.
  const std::string_view decimals = text.substr(point + 1);
  const auto fraction = digits_value(decimals);
  if (!fraction || decimals.find('_') != std::string_view::npos) return std::nullopt;
  const std::int64_t scaled = saturating_product(*fraction, *factor);
  if (scaled == too_large) return too_large;
  const std::int64_t divisor = power(10, std::ssize(decimals));
  if (scaled % divisor != 0) return std::nullopt;
  return value > too_large - scaled / divisor ? too_large : value + scaled / divisor;
}

bool has_leading_zero(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && (is_digit(text[1]) || text[1] == '_');
}

std::vector<std::string> list_items(std::string_view flag, std::string_view text) {
  std::vector<std::string> items = split(text, ',');
  if (items.size() == 1) return items;
  for (const std::string& item : items) {
    if (trim(item).empty()) refuse(flag, text, "has an empty item. Write a list as 8,16,32");
    if (has_leading_zero(item)) {
      refuse(flag, text, "reads as a list, because a comma always separates items. Group digits as 1_000_000");
    }
  }
  return items;
}

void refuse_long_list(std::string_view flag, std::string_view text) {
  refuse(flag, text,
         textf("has more than {} values, the most that a sweep takes. Try a larger step, or x2 to double",
               with_commas(max_sweep_rows)));
}

std::vector<std::int64_t> parse_range(std::string_view flag, std::string_view text, Bounds bounds) {
  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() == 1) return {parse_count(flag, text, bounds)};
  if (parts.size() > 3) refuse(flag, text, "is not a range. Write FIRST:LAST:STEP, as in 32:1024:32 or 256:8192:x2");

  const std::int64_t first = parse_count(flag, parts[0], bounds);
  const std::int64_t last = parse_count(flag, parts[1], bounds);
  if (first > last) refuse(flag, text, "runs backwards. Put the smaller end first");

  const std::string step_text = parts.size() == 3 ? lower_case(trim(parts[2])) : "1";
  const bool multiplies = step_text.starts_with('x');
  const std::int64_t step = whole_value(step_text.substr(multiplies ? 1 : 0)).value_or(0);
  if (step < (multiplies ? 2 : 1)) refuse(flag, text, "needs a step of 1 or more, or a factor of x2 or more");
  if (multiplies && first == 0) refuse(flag, text, "multiplies zero, and so never ends. Start from 1");
  if (!multiplies && (last - first) / step >= max_sweep_rows) refuse_long_list(flag, text);

  std::vector<std::int64_t> values{first};
  while (multiplies ? values.back() <= last / step : values.back() <= last - step) {
    values.push_back(multiplies ? values.back() * step : values.back() + step);
  }
  return values;
}

}  // namespace

std::int64_t parse_count(std::string_view flag, std::string_view text, Bounds bounds) {
  const std::string lowered = lower_case(trim(text));
  if (has_leading_zero(lowered)) refuse(flag, text, "has a leading zero. Write numbers in decimal, without one");

  const bool negative = lowered.starts_with('-');
  const auto value = whole_value(std::string_view(lowered).substr(negative ? 1 : 0));
  if (!value) refuse(flag, text, "is not a whole number. Write it like 4096, 1e6, 2^20, 1_000_000 or 48K");
  if (negative || *value < bounds.min) refuse(flag, text, "is too small. The least is " + with_commas(bounds.min));
  if (*value == too_large || *value > bounds.max) {
    refuse(flag, text, "is too large. The most is " + with_commas(std::min(bounds.max, too_large - 10)));
  }
  return *value;
}

std::vector<std::int64_t> parse_counts(std::string_view flag, std::string_view text, Bounds bounds) {
  std::vector<std::int64_t> values;
  std::unordered_set<std::int64_t> seen;
  std::int64_t typed = 0;
  for (const std::string& item : list_items(flag, text)) {
    for (const std::int64_t value : parse_range(flag, item, bounds)) {
      if (++typed > max_sweep_rows) refuse_long_list(flag, text);
      if (seen.insert(value).second) values.push_back(value);
    }
  }
  return values;
}

Shape parse_shape(std::string_view flag, std::string_view text) {
  const std::vector<std::string> sides = split(lower_case(text), 'x');
  if (sides.size() > 3 || std::ranges::any_of(sides, &std::string::empty)) {
    refuse(flag, text, "is not a shape. Write one, two or three sides, as in 256, 16x16 or 8x8x4");
  }
  const auto side = [&](std::size_t axis) { return axis < sides.size() ? parse_count(flag, sides[axis]) : 1; };
  return {side(0), side(1), side(2)};
}

std::vector<Shape> parse_shapes(std::string_view flag, std::string_view text) {
  std::vector<Shape> shapes;
  for (const std::string& item : list_items(flag, text)) {
    if (item.find(':') == std::string::npos) {
      shapes.push_back(parse_shape(flag, item));
    } else {
      for (const std::int64_t x : parse_range(flag, item, {})) shapes.push_back({x});
    }
    if (std::ssize(shapes) > max_sweep_rows) refuse_long_list(flag, text);
  }
  return shapes;
}

double parse_positive_real(std::string_view flag, std::string_view text) {
  const std::string_view digits = trim(text);
  const char* const first = digits.data();
  double value = 0;
  const auto [end, problem] = std::from_chars(first, first + digits.size(), value);
  if (problem != std::errc{} || end != first + digits.size() || !std::isfinite(value) || value <= 0) {
    refuse(flag, text, "is not a number above zero. Write it like 0.5 or 2");
  }
  return value;
}

}  // namespace cudalab
