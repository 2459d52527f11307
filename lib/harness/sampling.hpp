// In which order rows are timed, and when one has been timed enough.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace cudalab {

struct StoppingRule {
  std::optional<std::int64_t> samples;  // exactly this many, unless max_seconds is also given and runs out
  std::optional<double> max_seconds;    // of wall time for one row

  // Whether the row has used up its samples or its time, which includes flushing and waiting.
  [[nodiscard]] bool capped(std::int64_t samples_taken, double seconds_spent) const;

  // Whether it is capped, or its noise has settled.
  [[nodiscard]] bool satisfied(std::span<const double> samples_ms, double seconds_spent) const;
};

// The order in which that many rows take their samples in a round: a shuffle, the same on every run. Some delays come
// at a fixed rhythm, such as a microsecond on every fourth launch, and in a fixed order one row would get them all.
std::vector<std::size_t> order_of_round(std::size_t rows, std::uint32_t round);

}  // namespace cudalab
