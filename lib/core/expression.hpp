// Arithmetic on a problem's sizes, as --grid, --block and --smem take it.
//
//   shape       expression, or up to three of them with x between:   ceil(n/TILE) x ceil(m/TILE)
//   expression  numbers and names, with + - * / % ( ), ceil(a), min(a, b) and max(a, b)
//
// Division rounds toward zero as in C, except inside ceil().
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/shape.hpp"

namespace cudalab {

// Each name's value, which may itself be an expression.
using Names = std::map<std::string, std::string, std::less<>>;

// Both throw a usage Error that names `flag`.
std::int64_t evaluate(std::string_view flag, std::string_view text, const Names& names);
Shape evaluate_shape(std::string_view flag, std::string_view text, const Names& names);

// At the commas.
std::vector<std::string> split_outside_brackets(std::string_view text);

// Splits likewise, and spells out each item that is a range of numbers.
std::vector<std::string> expand_list(std::string_view flag, std::string_view text);

}  // namespace cudalab
