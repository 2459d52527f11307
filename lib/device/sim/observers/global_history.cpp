#include "device/sim/observers/global_history.hpp"

#include <algorithm>

#include "device/sim/observers/race_report.hpp"

namespace cudalab::sim {
namespace {

constexpr Address page_bytes = 4096;

// Any stride between pages spreads over the shards.
int shard_of(Address page) { return static_cast<int>(page * 0x9E3779B97F4A7C15 >> 60); }

}  // namespace

History& GlobalHistory::Shard::page(Address number) {
  // The shards do not fill quite evenly, so each has a little to spare.
  constexpr std::size_t most_pages = covered_bytes / page_bytes / most_parts * 17 / 16;
  if (const auto known = pages.find(number); known != pages.end()) return known->second;
  if (pages.size() == most_pages) {
    pages.erase(oldest_first.front());
    oldest_first.pop_front();
    forgot = true;
  }
  oldest_first.push_back(number);
  return pages.try_emplace(number, page_bytes).first->second;
}

void GlobalHistory::judge(const GlobalVisit& visit, const PerLane<std::int32_t>& offsets, Observer& log, int part,
                          int parts) {
  const auto page_of = [&](std::int32_t offset) { return (visit.base + offset) / page_bytes; };
  const bool one_page = page_of(visit.lowest) == page_of(visit.highest);
  for (Mask left = visit.visit.lanes; left != 0;) {
    const Address page = page_of(offsets[first_lane(left)]);
    Mask lanes = one_page ? left : 0;
    for (const int lane : EachLane{left & ~lanes}) {
      if (page_of(offsets[lane]) != page) break;
      lanes |= lane_bit(lane);
    }
    left &= ~lanes;
    if (parts > 1 && shard_of(page) % parts != part) continue;

    Shard& shard = shards_[shard_of(page)];
    shard.page(page).record(visit.visit, lanes, static_cast<std::int64_t>(visit.base - page * page_bytes), offsets,
                            shard.found);
    for (const Conflict& conflict : shard.found)
      report_race(log, *grid_, std::nullopt, visit.actor, visit.visit, conflict);
    shard.found.clear();
  }
}

bool GlobalHistory::forgot() const { return std::ranges::any_of(shards_, &Shard::forgot); }

}  // namespace cudalab::sim
