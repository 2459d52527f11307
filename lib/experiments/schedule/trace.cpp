#include "experiments/schedule/trace.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace cudalab::schedule {

Trace::Trace(std::vector<Visit> visits) : visits_(std::move(visits)), wave_of_block_(visits_.size()) {
  const auto first_start = std::ranges::min(visits_, {}, &Visit::start_ns).start_ns;
  std::map<int, std::vector<std::size_t>> blocks_by_sm;
  for (std::size_t block = 0; block < visits_.size(); ++block) {
    visits_[block].start_ns -= first_start;
    visits_[block].end_ns -= first_start;
    blocks_by_sm[visits_[block].sm].push_back(block);
  }
  sms_used_ = static_cast<int>(blocks_by_sm.size());
  for (auto& [sm, blocks] : blocks_by_sm) {
    std::ranges::sort(blocks, {}, [&](std::size_t block) { return visits_[block].start_ns; });
    seat(blocks);
    by_sm_and_start_.insert(by_sm_and_start_.end(), blocks.begin(), blocks.end());
  }
}

// Each block, in order of its start, takes the place that came free first, or a new one if none has.
void Trace::seat(const std::vector<std::size_t>& blocks_of_one_sm) {
  struct Place {
    std::int64_t free_from_ns = 0;
    int blocks_held = 0;
  };
  std::vector<Place> places;
  for (const std::size_t block : blocks_of_one_sm) {
    auto place = std::ranges::min_element(places, {}, &Place::free_from_ns);
    if (place == places.end() || place->free_from_ns > visits_[block].start_ns) place = places.emplace(places.end());
    place->free_from_ns = visits_[block].end_ns;
    wave_of_block_[block] = ++place->blocks_held;
  }
  most_resident_ = std::max(most_resident_, static_cast<int>(places.size()));
}

int Trace::waves() const { return std::ranges::max(wave_of_block_); }

std::int64_t Trace::blocks_in_last_wave() const { return std::ranges::count(wave_of_block_, waves()); }

double Trace::use_of(std::int64_t places) const {
  double held_ns = 0;
  for (const Visit& visit : visits_) held_ns += static_cast<double>(visit.end_ns - visit.start_ns);
  const auto last_end_ns = std::ranges::max(visits_, {}, &Visit::end_ns).end_ns;
  return held_ns / static_cast<double>(last_end_ns * places);
}

Timeline Trace::timeline() const {
  constexpr double ms_per_ns = 1e-6;
  Timeline chart;
  for (const std::size_t block : by_sm_and_start_) {
    const Visit& visit = visits_[block];
    chart.spans.push_back({.lane = textf("SM {}", visit.sm),
                           .label = textf("wave {}", wave_of_block_[block]),
                           .start_ms = static_cast<double>(visit.start_ns) * ms_per_ns,
                           .end_ms = static_cast<double>(visit.end_ns) * ms_per_ns});
  }
  return chart;
}

}  // namespace cudalab::schedule
