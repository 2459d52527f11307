// A kernel launch as data, and whether a device can run it.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "compile/module.hpp"
#include "core/shape.hpp"
#include "device/model/spec.hpp"
#include "report/model/report.hpp"

namespace cudalab {

// A pointer that a kernel can use.
using Address = std::uint64_t;

// The value of one kernel parameter.
class Argument {
 public:
  // An integer or an address. It suits a parameter of any width that holds its value: the device takes
  // the low bytes, and check_launch refuses a value that they would change.
  template <std::integral Integer>
  Argument(Integer value) : Argument(bytes_of(static_cast<std::int64_t>(value))) {
    integer_ = static_cast<std::int64_t>(value);
  }
  Argument(std::uint32_t value) : Argument(bytes_of(value)) {}  // all 32 bits, for an unsigned parameter
  Argument(float value) : Argument(bytes_of(value)) {}
  Argument(double value) : Argument(bytes_of(value)) {}

  // A struct, passed by value.
  template <class Struct>
    requires std::is_trivially_copyable_v<Struct>
  static Argument bytes_of(const Struct& value) {
    return from_bytes(std::as_bytes(std::span(&value, 1)));
  }
  static Argument from_bytes(std::span<const std::byte> bytes);

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::optional<std::int64_t> integer() const { return integer_; }

 private:
  Argument() = default;

  std::vector<std::byte> bytes_;
  std::optional<std::int64_t> integer_;
};

struct Launch {
  Kernel kernel;
  Shape grid;
  Shape block;
  std::int64_t shared_bytes = 0;  // dynamic; the device opts in above 48 KiB
  std::vector<Argument> args;
  bool cooperative = false;      // all blocks are resident at once, and may wait for each other
  bool main = false;             // of a variant's several launches, the one that its row shows
  std::optional<Shape> cluster;  // in blocks, for a kernel without __cluster_dims__
  bool starts_early = false;     // on Hopper and later, before the last launch has ended; the kernel itself must wait
};

// Throw Skip with what was asked and the limit.
void check_block(const DeviceSpec& spec, const Shape& block);
void check_grid(const DeviceSpec& spec, const Shape& grid);
void check_launch(const DeviceSpec& spec, const Launch& launch);

// Geometry, resources, waves and occupancy.
LaunchRecord describe(const DeviceSpec& spec, const Launch& launch);

// How many blocks the whole device holds at a time: the grid for a kernel that loops over its work.
std::int64_t resident_blocks(const DeviceSpec& spec, const Kernel& kernel, std::int64_t threads,
                             std::int64_t dynamic_shared_bytes = 0);

}  // namespace cudalab
