// Extents and indices of grids and blocks, and the integer arithmetic that goes with them.
#pragma once

#include <cstdint>
#include <string>

namespace cudalab {

inline constexpr int warp_size = 32;

// CUDA's dim3, wide enough to hold a request that is too large.
struct Shape {
  std::int64_t x = 1;
  std::int64_t y = 1;
  std::int64_t z = 1;

  [[nodiscard]] std::int64_t volume() const;  // saturates
  bool operator==(const Shape&) const = default;
};

// "256", "16x16" or "8x8x4".
std::string to_string(const Shape& shape);

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t unit) {
  return count / unit + (count % unit > 0 ? 1 : 0);
}

constexpr std::int64_t round_up(std::int64_t count, std::int64_t unit) { return ceil_div(count, unit) * unit; }

// The product of two non-negative numbers, or INT64_MAX where it would overflow.
std::int64_t saturating_product(std::int64_t a, std::int64_t b);

}  // namespace cudalab
