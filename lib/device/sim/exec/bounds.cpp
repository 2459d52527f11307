// Which array an address lies in, and what to say when it lies in none.

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "device/sim/exec/access.hpp"

namespace cudalab::sim {
namespace {

// One lane's part of a request.
struct Attempt {
  Warp& warp;
  const MemoryUse& use;
  std::uint32_t site = 0;
  int lane = 0;
  std::uint64_t address = 0;

  [[nodiscard]] bool is_within(const Area& area) const {
    return address - area.address < area.bytes && address - area.address + use.bytes <= area.bytes;
  }
  void report(HazardKind kind, const std::function<std::string()>& detail,
              std::optional<std::uint32_t> shared_offset = {}) const {
    warp.block().report({.kind = kind,
                         .actor = warp.block().actor(warp.thread(lane), site),
                         .detail = detail,
                         .shared_offset = shared_offset});
  }
};

// An index that runs a little below zero still belongs to its window.
std::pair<Space, std::uint64_t> window_of(std::uint64_t generic) {
  for (const auto& entry : {std::pair(Space::shared, shared_window), std::pair(Space::local, local_window),
                            std::pair(Space::param, param_window)}) {
    if (generic - entry.second + window_bytes < 2 * window_bytes) return entry;
  }
  return {Space::global, 0};
}

std::int64_t offset_in(const Extent& array, std::uint32_t address) { return static_cast<int>(address - array.offset); }

Extent nearest_shared_array(const GridState& grid, std::uint32_t address) {
  const auto distance = [&](const Extent& array) {
    return std::max(-offset_in(array, address), offset_in(array, address) - array.bytes);
  };
  const Extent dynamic{grid.kernel.dynamic_shared_offset, static_cast<std::uint32_t>(grid.dynamic_shared_bytes)};
  if (grid.kernel.shared_variables.empty()) return dynamic;
  const Extent nearest = std::ranges::min(grid.kernel.shared_variables, {}, distance);
  return dynamic.bytes > 0 || address >= dynamic.offset ? std::ranges::min(nearest, dynamic, {}, distance) : nearest;
}

std::string describe_stray(const Extent& nearest, std::uint32_t address) {
  if (nearest.bytes == 0) return "in an extern __shared__ array, to which the launch gave no bytes";
  return describe_overrun(offset_in(nearest, address), nearest.bytes,
                          textf("a {}-byte shared array", with_commas(nearest.bytes)));
}

std::optional<Area> find_shared_array(const Attempt& attempt, std::uint64_t window) {
  const Block& block = attempt.warp.block();
  const GridState& grid = block.grid();
  const auto address = static_cast<std::uint32_t>(attempt.address);
  const SharedPlace place = block.locate(address);
  if (place.rank >= std::ssize(block.cluster())) {
    attempt.report(HazardKind::out_of_bounds, [&] {
      return textf("{} in the block of rank {}, and the cluster has {}", describe(attempt.use), place.rank,
                   counted(std::ssize(block.cluster()), "block"));
    });
    return std::nullopt;
  }
  window += address - place.offset;
  const auto rank = static_cast<std::int8_t>(address != place.offset ? place.rank : -1);
  const auto area_of = [&](std::uint64_t offset, std::uint64_t bytes) {
    return Area{.address = window + offset, .bytes = bytes, .window = window, .space = Space::shared, .rank = rank};
  };
  for (const Extent& array : grid.kernel.shared_variables) {
    if (const Area area = area_of(array.offset, array.bytes); attempt.is_within(area)) return area;
  }
  const Area dynamic = area_of(grid.kernel.dynamic_shared_offset, grid.dynamic_shared_bytes);
  if (attempt.is_within(dynamic)) return dynamic;
  const Extent nearest = nearest_shared_array(grid, place.offset);
  attempt.report(
      HazardKind::out_of_bounds,
      [&] { return textf("{}, {}", describe(attempt.use), describe_stray(nearest, place.offset)); }, nearest.offset);
  return std::nullopt;
}

std::optional<Area> find_local_array(const Attempt& attempt, std::uint64_t window) {
  const Extent array = attempt.use.array;
  const Area area{window + array.offset, array.bytes, window, Space::local};
  if (attempt.is_within(area)) return area;
  attempt.report(HazardKind::out_of_bounds, [&] {
    return textf("{}, {}", describe(attempt.use),
                 describe_overrun(static_cast<int>(attempt.address - area.address), array.bytes,
                                  textf("a {}-byte local array", with_commas(array.bytes))));
  });
  return std::nullopt;
}

std::optional<Area> find_private_bytes(const Attempt& attempt, Space space, std::uint64_t window) {
  const bool local = space == Space::local;
  if (local && attempt.use.array.bytes > 0) return find_local_array(attempt, window);
  const Area area{window, local ? attempt.warp.local_bytes() : attempt.warp.kernel().parameter_bytes, window, space};
  if (attempt.is_within(area) && (local || !attempt.use.writes())) return area;
  attempt.report(HazardKind::out_of_bounds, [&] {
    return textf("{} outside {}", describe(attempt.use),
                 local ? "the thread's local arrays" : "the kernel's parameters");
  });
  return std::nullopt;
}

std::optional<Area> find_allocation(const Attempt& attempt, Space space) {
  Block& block = attempt.warp.block();
  Region* region = block.grid().memory.near(attempt.address);
  const bool freed = region != nullptr && region->freed;
  if (region != nullptr && !freed) {
    if (region->kind != MemoryKind::device) block.worker().reached_host_memory = true;
    const Area area{region->address + region->usable.offset, static_cast<std::uint64_t>(region->usable.bytes), 0, space,
                    region};
    if (attempt.is_within(area)) return area;
  }
  if (region == nullptr && !block.tainted) block.worker().wild_access = true;
  attempt.report(freed ? HazardKind::use_after_free : HazardKind::out_of_bounds,
                 [&] { return textf("{}, {}", describe(attempt.use), describe_place(attempt.address, region)); });

  // An access to a guard zone takes place. Its area is empty, so that no other passes for it.
  if (region == nullptr || freed || !region->holds(attempt.address, attempt.use.bytes)) return std::nullopt;
  return Area{attempt.address, 0, 0, space, region};
}

}  // namespace

std::optional<Area> find_area(Warp& warp, const Request& request, int lane) {
  const MemoryUse& use = request.use;
  const Attempt attempt{warp, use, request.instruction->site, lane, request.addresses[lane]};
  const auto [space, window] =
      use.space == Space::generic ? window_of(attempt.address) : std::pair(use.space, std::uint64_t{0});
  if (const auto excess = static_cast<std::int64_t>(attempt.address % use.bytes); excess != 0) {
    const auto detail = [&] {
      return textf("{}, {} past a multiple of {}", describe(use), counted(excess, "byte"), use.bytes);
    };
    attempt.report(HazardKind::misaligned, detail,
                   space == Space::shared ? std::optional<std::uint32_t>(attempt.address - window) : std::nullopt);
    return std::nullopt;
  }
  switch (space) {
    case Space::shared: return find_shared_array(attempt, window);
    case Space::local:
    case Space::param: return find_private_bytes(attempt, space, window);
    default: return find_allocation(attempt, space);
  }
}

}  // namespace cudalab::sim
