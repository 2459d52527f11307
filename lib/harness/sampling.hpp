// When a row has been timed enough.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace cudalab {

struct StoppingRule {
  std::optional<std::int64_t> samples;  // exactly this many, unless max_seconds is also given and runs out
  std::optional<double> max_seconds;    // of wall time for one row

  // Whether the row has used up its samples or its time, which includes flushing and waiting.
  [[nodiscard]] bool capped(std::int64_t samples_taken, double seconds_spent) const;

  // Whether it is capped, or its noise has settled.
  [[nodiscard]] bool satisfied(std::span<const double> samples_ms, double seconds_spent) const;
};

}  // namespace cudalab
