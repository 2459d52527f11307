// When a row has been timed enough.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

namespace cudalab {

struct StoppingRule {
  std::optional<std::int64_t> samples;  // exactly this many, unless max_seconds is also given and runs out
  std::optional<double> max_seconds;    // of wall time for one row

  // `seconds_spent` includes flushing and waiting.
  [[nodiscard]] bool satisfied(std::span<const double> samples_ms, double seconds_spent) const;
};

}  // namespace cudalab
