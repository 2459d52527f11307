// What a block notes about itself. The host reads the same struct.
#pragma once

namespace cudalab::schedule {

struct Visit {
  long long start_ns;
  long long end_ns;
  int sm;
};

}  // namespace cudalab::schedule
