#include "device/sim/observers/race_report.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace cudalab::sim {
namespace {

// How far apart the two threads are. A remedy that covers the farthest pair covers the others.
enum class Distance : std::uint8_t { warp, block, grid };

struct Side {
  Touch touch;
  const Instruction& instruction;

  [[nodiscard]] bool reads() const { return touch == Touch::read || touch == Touch::peek; }
  [[nodiscard]] bool writes() const { return touch == Touch::write; }
  [[nodiscard]] bool is_atomic() const { return touch >= Touch::atomic; }
  [[nodiscard]] const char* name() const { return is_atomic() ? "atomic update" : (reads() ? "read" : "write"); }
};

struct Race {
  Side earlier;
  Side later;
  Distance distance;
  bool awaited_flag;  // the later block has read a flag or taken a ticket

  [[nodiscard]] bool either(bool (Side::*test)() const) const { return (earlier.*test)() || (later.*test)(); }
};

std::string remedy_between_blocks(const Race& race, const DecodedKernel& kernel) {
  const auto has = [&](auto test) { return std::ranges::any_of(kernel.code, test); };
  if (race.earlier.is_atomic() && race.later.is_atomic()) {
    return "An atomic of block scope is atomic only within its block: drop the _block";
  }
  if (race.awaited_flag && !race.earlier.reads() && race.later.reads()) {
    const bool has_block_fence = has([](const Instruction& one) { return one.is_fence && one.memory.block_scope; });
    return has_block_fence ? "__threadfence_block() orders nothing for other blocks: use __threadfence()"
                           : "Put __threadfence() between that write and the flag or ticket that announces it";
  }
  if (race.either(&Side::is_atomic) && race.either(&Side::writes)) {
    return "Blocks run in any order, and __syncthreads() holds only one: set the value before the launch, as with "
           "cudaMemset";
  }
  if (race.either(&Side::is_atomic)) {
    return "Other blocks may still be adding, and __syncthreads() holds only one: read the total in a second launch";
  }
  return "Blocks run in any order, and __syncthreads() holds only one: write to another array, or split the kernel "
         "into two launches";
}

std::string remedy(const Race& race, const DecodedKernel& kernel) {
  const Instruction& earlier = race.earlier.instruction;
  const Instruction& later = race.later.instruction;
  if (earlier.memory.in_update && later.memory.in_update) {
    return "Several threads update one place, and no barrier mends that: use atomicAdd, atomicMax, atomicCAS or the "
           "like";
  }
  if (race.earlier.writes() && race.later.writes() && &earlier == &later) {
    return "Several threads store different values to one place: give each its own, or let one thread store";
  }
  const Side& plain = race.earlier.is_atomic() ? race.later : race.earlier;
  const Side& atomic = race.earlier.is_atomic() ? race.earlier : race.later;
  if (plain.reads() && atomic.is_atomic() && plain.instruction.rank < atomic.instruction.rank &&
      plain.instruction.memory.precedes_atomic) {
    return "Others may change the value between the read and the atomic: use the value that the atomic returns";
  }
  if (race.distance == Distance::grid) return remedy_between_blocks(race, kernel);
  const char* barrier = race.distance == Distance::warp ? "__syncwarp()" : "__syncthreads()";
  if (earlier.site == later.site && race.either(&Side::reads)) {
    return textf("Read into a variable, call {}, and then write, with another {} before the next read", barrier,
                 barrier);
  }
  return textf("Put {} between the two", barrier);
}

}  // namespace

void report_race(Observer& log, const GridState& grid, std::optional<std::uint32_t> shared_offset, Actor actor,
                 const Visit& visit, const Conflict& conflict) {
  const Stamp& earlier = conflict.earlier;
  const std::uint32_t difference = earlier.who ^ (visit.stamp.who + conflict.lane);
  const Distance within_block = difference < warp_size ? Distance::warp : Distance::block;
  const Race race{{earlier.touch(), grid.kernel.code[earlier.pc()]},
                  {visit.stamp.touch(), grid.kernel.code[visit.stamp.pc()]},
                  difference > thread_mask ? Distance::grid : within_block,
                  visit.standpoint.handshakes->acquired_from_grid};
  // When they work in place, such kernels rely on more than CUDA promises, which is NVIDIA's to do.
  if (grid.kernel.cub_looks_back && race.distance == Distance::grid && race.earlier.instruction.author == Author::cub &&
      race.later.instruction.author == Author::cub)
    return;
  const auto detail = [&] {
    const std::string access = textf("this {} of {} memory", race.later.name(), shared_offset ? "shared" : "global");
    if (earlier.time == Stamp::in_flight) {
      return access +
             " meets an asynchronous copy that nobody has waited for. Wait for the copy, and then call __syncthreads()";
    }
    constexpr std::array places{" of the same warp", "", " of another block"};
    const Shape other = index_in(grid.block, earlier.who & thread_mask);
    return textf("nothing orders {} and {} {} by thread ({},{},{}){}. {}", access,
                 race.earlier.is_atomic() ? "an" : "a", race.earlier.name(), other.x, other.y, other.z,
                 places.at(static_cast<std::size_t>(race.distance)), remedy(race, grid.kernel));
  };
  actor.thread += conflict.lane;
  log.fault({HazardKind::race, actor, std::cref(detail), race.earlier.instruction.site, static_cast<int>(race.distance),
             shared_offset});
}

}  // namespace cudalab::sim
