#include "experiments/occupancy/gain.hpp"

#include <functional>

namespace cudalab::occupancy {
namespace {

// The largest value from `least` to `most` that fits, given that whatever is below a fitting value also fits.
std::optional<std::int64_t> largest(std::int64_t least, std::int64_t most,
                                    const std::function<bool(std::int64_t)>& fits) {
  if (!fits(least)) return std::nullopt;
  while (least < most) {
    const std::int64_t middle = most - (most - least) / 2;
    if (fits(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

}  // namespace

Gain find_gain(const DeviceSpec& spec, const BlockNeeds& needs) {
  if (needs.depth > spec.max_block.z) return {};
  const auto blocks = [&](std::int64_t threads, std::int64_t registers, std::int64_t shared_bytes) {
    return work_out_occupancy(spec, {threads, static_cast<int>(registers), shared_bytes}).occupancy.blocks_per_sm;
  };
  const int now = blocks(needs.threads, needs.registers, needs.shared_bytes);

  Gain gain{.threads = largest(1, needs.threads, [&](std::int64_t threads) {
              return blocks(threads, needs.registers, needs.shared_bytes) > now;
            })};

  // The two resources limit the blocks independently, so each is searched with the other out of the way.
  const auto registers =
      largest(1, needs.registers, [&](std::int64_t tried) { return blocks(needs.threads, tried, 0) > now; });
  const auto shared_bytes =
      largest(0, needs.shared_bytes, [&](std::int64_t tried) { return blocks(needs.threads, 0, tried) > now; });
  if (!registers || !shared_bytes) return gain;
  if (*registers < needs.registers) gain.registers = static_cast<int>(*registers);
  if (*shared_bytes < needs.shared_bytes) gain.shared_bytes = shared_bytes;
  return gain;
}

}  // namespace cudalab::occupancy
