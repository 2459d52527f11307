// A race in words, with the remedy that would end it.
#pragma once

#include "device/sim/exec/grid_state.hpp"
#include "device/sim/exec/observer.hpp"
#include "device/sim/observers/history.hpp"

namespace cudalab::sim {

// `actor` is lane 0 of the warp that made the visit. Without a place in shared memory, the race is in global memory.
void report_race(Observer& log, const GridState& grid, std::optional<std::uint32_t> shared_offset, Actor actor,
                 const Visit& visit, const Conflict& conflict);

}  // namespace cudalab::sim
