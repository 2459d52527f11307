// What one block of `hold` writes down. The host reads the same struct.
#pragma once

namespace cudalab::streams {

struct Visit {
  unsigned long long start_ns;
  unsigned long long end_ns;
  unsigned start_ticket;  // from one counter that all blocks share, so tickets tell what came first
  unsigned end_ticket;
};

}  // namespace cudalab::streams
