#include "core/shape.hpp"

#include "core/text.hpp"

namespace cudalab {

std::int64_t saturating_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

std::int64_t Shape::volume() const { return saturating_product(saturating_product(x, y), z); }

std::string to_string(const Shape& shape) {
  if (shape.z != 1) return textf("{}x{}x{}", shape.x, shape.y, shape.z);
  return shape.y != 1 ? textf("{}x{}", shape.x, shape.y) : textf("{}", shape.x);
}

}  // namespace cudalab
