// What every matmul variant is given.
//
//   C (m x n) = A (m x k) B (k x n), all row-major with no padding, and all of one element type
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/planner.hpp"

namespace cudalab::matmul {

// The value of --type. tf32 is stored as f32, and lets a variant round the inputs to 11 significant bits.
// Sums are kept in f32 whatever the type.
enum class Type { f32, tf32, f16, bf16 };

Type type_of(const Params& params);
std::string_view type_name(Type type);
ElementType stored_as(Type type);

// The largest m, n or k. A kernel can hold a row, a column or a depth in an int, and step past the end by a
// tile. An index into a whole matrix needs 64 bits.
inline constexpr std::int64_t max_extent = std::int64_t{1} << 30;

inline constexpr std::int64_t chunk_bytes = 16;

struct Operands {
  Address a = 0;  // each starts on a 256-byte boundary
  Address b = 0;
  Address c = 0;
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  Type type = Type::f32;

  [[nodiscard]] std::int64_t element_bytes() const { return cudalab::element_bytes(stored_as(type)); }

  // Whether rows of that length all start on a chunk, as wide loads, asynchronous copies and TMA need.
  [[nodiscard]] bool in_chunks(std::int64_t columns) const { return columns * element_bytes() % chunk_bytes == 0; }
};

Operands operands(const Planner& planner);

// A Variant::misfit for a variant that takes only these types.
std::function<std::string(const Params&)> only_for(std::vector<Type> types);

}  // namespace cudalab::matmul
