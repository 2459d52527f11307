#include "core/expression.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"

namespace cudalab {
namespace {

constexpr int deepest_nesting = 64;
constexpr int most_steps = 100'000;  // names that each use the last twice could otherwise take for ever
constexpr long double largest = 0x1p62L;

class Parser {
 public:
  Parser(std::string_view flag, std::string_view text, const Names& names)
      : flag_(flag), text_(text), rest_(text), names_(names) {}

  std::vector<std::int64_t> sides(std::size_t most) {
    std::vector<std::int64_t> values;
    do {
      values.push_back(static_cast<std::int64_t>(sum()));
    } while (values.size() < most && accept("x"));
    if (!trim(rest_).empty()) fail(textf("has {} left over", in_quotes(trim(rest_))));
    return values;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    throw Error(ExitCode::usage,
                textf("{} {} {}. Try something like 'ceil(n/256)' or '16x16'.", flag_, in_quotes(text_), problem));
  }

  bool accept(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail(textf("lacks a '{}'", word));
  }

  [[nodiscard]] long double checked(long double value) const {
    if (!(std::abs(value) <= largest)) fail("is too large");
    return value;
  }

  long double sum() {
    for (long double value = product();;) {
      const bool adds = accept("+");
      if (!adds && !accept("-")) return value;
      value = checked(adds ? value + product() : value - product());
    }
  }

  long double product() {
    for (long double value = factor();;) {
      if (accept("*")) {
        value = checked(value * factor());
        continue;
      }
      const bool divides = accept("/");
      if (!divides && !accept("%")) return value;
      const long double divisor = factor();
      if (divisor == 0) fail("divides by zero");
      value = checked(divides ? value / divisor : std::fmod(value, divisor));
      if (!exact_) value = std::trunc(value);
    }
  }

  long double factor() {
    if (++depth_ > deepest_nesting || ++steps_ > most_steps)
      fail("is nested too deeply, or a name is defined by itself");
    const long double value = accept("-") ? -factor() : primary();
    --depth_;
    return value;
  }

  long double primary() {
    if (accept("(")) {
      const long double value = sum();
      expect(")");
      return value;
    }
    if (accept("ceil(")) {
      const bool outer = std::exchange(exact_, true);
      const long double value = std::ceil(sum());
      exact_ = outer;
      expect(")");
      return value;
    }
    if (const bool least = accept("min("); least || accept("max(")) {
      const long double first = sum();
      expect(",");
      const long double second = sum();
      expect(")");
      return least ? std::min(first, second) : std::max(first, second);
    }
    return rest_.find_first_of("0123456789") == 0 ? number() : name();
  }

  long double number() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789_^eKMGiB"));
    rest_.remove_prefix(digits.size());
    if (!accept("u")) accept("U");
    return checked(static_cast<long double>(parse_count(flag_, digits, {.min = 0})));
  }

  // The longest name that fits, so that TILExTILE needs no spaces.
  long double name() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(" \t+-*/%(),"));
    for (std::size_t length = word.size(); length > 0; --length) {
      const auto found = names_.find(word.substr(0, length));
      if (found == names_.end() || (length < word.size() && word[length] != 'x')) continue;
      const std::string_view after = rest_.substr(length);
      const bool outer = std::exchange(exact_, false);
      rest_ = found->second;
      const long double value = sum();
      if (!trim(rest_).empty()) fail(textf("uses {}, which is not a whole number", found->first));
      exact_ = outer;
      rest_ = after;
      return value;
    }
    fail(word.empty() ? "lacks a number or a name"
                      : textf("uses {}, which is neither a size nor a constant", in_quotes(word)));
  }

  std::string_view flag_;
  std::string_view text_;
  std::string_view rest_;
  const Names& names_;
  bool exact_ = false;
  int depth_ = 0;
  int steps_ = 0;
};

}  // namespace

std::int64_t evaluate(std::string_view flag, std::string_view text, const Names& names) {
  return Parser(flag, text, names).sides(1).front();
}

Shape evaluate_shape(std::string_view flag, std::string_view text, const Names& names) {
  std::vector<std::int64_t> sides = Parser(flag, text, names).sides(3);
  sides.resize(3, 1);
  return {sides[0], sides[1], sides[2]};
}

std::vector<std::string> split_outside_brackets(std::string_view text) {
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char letter : text) {
    depth += letter == '(' ? 1 : (letter == ')' ? -1 : 0);
    if (letter == ',' && depth <= 0) {
      items.emplace_back();
    } else {
      items.back() += letter;
    }
  }
  return items;
}

std::vector<std::string> expand_list(std::string_view flag, std::string_view text) {
  std::vector<std::string> items;
  for (const std::string& piece : split_outside_brackets(text)) {
    const std::string_view item = trim(piece);
    if (item.find(':') == std::string_view::npos || item.find_first_of("0123456789") != 0) {
      items.emplace_back(item);
    } else {
      for (const std::int64_t value : parse_counts(flag, item, {.min = 0})) items.push_back(std::to_string(value));
    }
    if (std::ssize(items) > max_sweep_rows)
      throw Error(ExitCode::usage, textf("{} has more than {} values.", flag, max_sweep_rows));
  }
  return items;
}

}  // namespace cudalab
