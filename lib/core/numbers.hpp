// Numbers as users type them. Each parser throws a usage Error that names `flag`.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "core/shape.hpp"

namespace cudalab {

// The most rows in a sweep, and so the most items in a list.
inline constexpr std::int64_t max_sweep_rows = 100'000;

struct Bounds {
  std::int64_t min = 1;
  std::int64_t max = INT64_MAX;
};

// 4096, 1e6, 2^20, 1_000_000, 48K or 48KiB. K, M and G are powers of 1024.
std::int64_t parse_count(std::string_view flag, std::string_view text, Bounds bounds = {});

// Counts and inclusive ranges, separated by commas: 8,16,32 or 32:1024:32 or 256:8192:x2. Repeats are dropped.
std::vector<std::int64_t> parse_counts(std::string_view flag, std::string_view text, Bounds bounds = {});

// 256, 16x16 or 16x16x4.
Shape parse_shape(std::string_view flag, std::string_view text);

// Shapes and one-dimensional ranges, separated by commas.
std::vector<Shape> parse_shapes(std::string_view flag, std::string_view text);

// A finite real number above zero, such as 0.5 or 2e-3.
double parse_positive_real(std::string_view flag, std::string_view text);

}  // namespace cudalab
