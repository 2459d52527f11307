// What the text of a decoded program shows before it runs. PTX assigns most registers once, so these analyses
// disregard the order of instructions.
#pragma once

#include <span>

#include "device/sim/exec/decoded_kernel.hpp"

namespace cudalab::sim {

// Runs all of the analyses below.
void analyse(DecodedKernel& kernel);

// Which values decide branches and addresses, and so which loads are waits.
void find_steering(DecodedKernel& kernel);

// Which arguments and variables the stores are aimed at.
void find_store_targets(DecodedKernel& kernel);

// Counts neighbouring shared loads as the one wide load that the assembler makes of them.
void merge_shared_loads(DecodedKernel& kernel, const Routine& routine);

// Which plain accesses are half of an update, or only a look before an atomic.
void find_updates(DecodedKernel& kernel, const Routine& routine);

// Which local array each access is meant for.
void find_local_arrays(DecodedKernel& kernel, const Routine& routine);

// In shortcuts.cpp. What needs doing only once for each warp, and which loads are neighbours.
void find_invariants(DecodedKernel& kernel);
void find_neighbouring_loads(DecodedKernel& kernel, const Routine& routine);

// Renumbers the registers so that short-lived ones share slots. No analysis of them can follow this.
void share_slots(DecodedKernel& kernel, Routine& routine);

// In straight_runs.cpp. It comes last, when the handlers and the operands are final.
void list_straight_runs(DecodedKernel& kernel);

inline std::span<Instruction> code_of(DecodedKernel& kernel, const Routine& routine) {
  return std::span(kernel.code).subspan(routine.entry, routine.end - routine.entry);
}

}  // namespace cudalab::sim
