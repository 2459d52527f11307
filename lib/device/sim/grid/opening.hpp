// Before and after a launch's blocks run: its arguments, the allocations that it may store to, and what is then known
// of those.
#pragma once

#include "device/interface/launch.hpp"
#include "device/sim/exec/grid_state.hpp"

namespace cudalab::sim {

// The arguments, as they lie in the kernel's parameter space.
std::vector<std::byte> pack_parameters(const DecodedKernel& kernel, const Launch& launch);

// Marks as writable every allocation that the kernel's text and its arguments let it store to. Throws Skip for
// a cluster that does not suit the launch.
GridState open_grid(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch);

// After an incomplete launch, all that is writable and was not plainly stored becomes unknown.
void close_grid(GridState& grid, bool incomplete);

}  // namespace cudalab::sim
