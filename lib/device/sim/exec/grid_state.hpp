// What all the blocks of one launch share.
#pragma once

#include <vector>

#include "device/model/spec.hpp"
#include "device/sim/exec/decoded_kernel.hpp"
#include "device/sim/memory/memory.hpp"

namespace cudalab::sim {

class Children;

struct GridState {
  const DecodedKernel& kernel;
  Memory& memory;
  const DeviceSpec& spec;
  Shape grid;
  Shape block;
  std::int64_t dynamic_shared_bytes = 0;
  std::vector<std::byte> parameters;  // padded
  Address cooperative_workspace = 0;
  std::int64_t idle_budget = 0;
  std::int64_t block_budget = 0;
  std::int64_t tainted_block_budget = INT64_MAX;
  std::int64_t slice_work = 4096;  // that one warp does before the next has its turn
  bool sampled = false;
  bool abandoned = false;  // a block was stopped halfway, so nothing that the launch stored need be final
  Shape cluster;           // in blocks
  bool explicit_cluster = false;
  Children* children = nullptr;

  // Only a worker that runs alone adds to these.
  std::vector<Region*> writable;

  void make_writable(Region& region) {
    if (std::exchange(region.writable, true)) return;
    region.number = writable.size();
    writable.push_back(&region);
  }
};

// The index of the `number`th block or thread, with x changing fastest.
inline Shape index_in(const Shape& shape, std::int64_t number) {
  return {number % shape.x, number / shape.x % shape.y, number / shape.x / shape.y};
}

inline Shape divided(const Shape& shape, const Shape& by) { return {shape.x / by.x, shape.y / by.y, shape.z / by.z}; }

// The number of the block with that rank in that cluster.
std::int64_t block_of(const GridState& grid, std::int64_t cluster, int rank);
std::int64_t cluster_of(const GridState& grid, std::int64_t block);

}  // namespace cudalab::sim
