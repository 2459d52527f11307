// What one thread of the host needs to run blocks, and its way to global memory.
#pragma once

#include <atomic>
#include <vector>

#include "device/sim/exec/claims.hpp"
#include "device/sim/exec/grid_state.hpp"
#include "device/sim/vector/vectors.hpp"

namespace cudalab::sim {

// An array that an instruction has reached, and will probably reach again.
struct Area {
  std::uint64_t address = 0;  // as the instruction gives it, so perhaps generic
  std::uint64_t bytes = 0;
  std::uint64_t window = 0;  // what makes an address in its space generic
  Space space = Space::global;
  Region* region = nullptr;
  std::int8_t rank = -1;  // as in Access
};

// What is remembered of one instruction's last access.
struct LastAccess {
  Pattern pattern;
  Area area;
  std::uintptr_t place = 0;  // of the first lane's bytes, in the host's memory

  // After a load that nobody had to be told of: the first lane's addresses at which the same pattern, and that of all
  // the load's neighbours, is in bounds. `origin` is where the last one lies, if it was among them.
  struct Open {
    std::uint64_t first = 0;
    std::uint64_t addresses = 0;
    const std::byte* origin = nullptr;
  } open;
};

// An atomic whose result nobody uses. It waits until the blocks that ran beside its own have ended.
struct PostponedUpdate {
  const Instruction* instruction = nullptr;
  std::byte* place = nullptr;
  std::uint64_t operand = 0;
  std::uint64_t replacement = 0;
};

class Worker {
 public:
  enum class Mode : std::uint8_t {
    alone,
    beside_others,  // see claims.hpp
    dry,            // alone, and all its stores will be undone
  };

  explicit Worker(GridState& launch) : grid(launch), last_accesses(launch.kernel.patterns) {}

  // Call before anything that only a worker that runs alone may do.
  void need_order() const {
    if (mode != Mode::alone) throw NeedsOrder();
  }
  void throw_if_cancelled() const {
    if (cancelled != nullptr && cancelled->load(std::memory_order_relaxed)) throw NeedsOrder();
  }

  GridState& grid;
  const VectorMoves& moves = vector_moves();
  std::vector<LastAccess> last_accesses;

  Mode mode = Mode::alone;
  Claims claims;
  std::vector<PostponedUpdate>* postponed = nullptr;
  const std::atomic<bool>* cancelled = nullptr;

  std::int64_t changes = 0;  // stores that left global memory different
  bool reached_host_memory = false;
  bool wild_access = false;  // to an address near no allocation
};

}  // namespace cudalab::sim
