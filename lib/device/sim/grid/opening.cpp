#include "device/sim/grid/opening.hpp"

#include <algorithm>
#include <cstring>

#include "device/sim/hopper/cluster_shape.hpp"

namespace cudalab::sim {
namespace {

void open_store_targets(GridState& grid) {
  const auto open = [&](Region* region) {
    if (region != nullptr && !region->freed) grid.make_writable(*region);
  };
  const StoreTargets& targets = grid.kernel.store_targets;
  if (targets.anything) {
    for (Region* region : grid.memory.all_live()) open(region);
  }
  for (const Address address : targets.addresses) open(grid.memory.near(address));
  for (const std::uint32_t offset : targets.parameter_offsets) {
    Address address = 0;
    if (offset + sizeof address > grid.kernel.parameter_bytes) continue;
    std::memcpy(&address, &grid.parameters[offset], sizeof address);
    open(grid.memory.near(address));
  }
}

void close_store_targets(GridState& grid, bool incomplete) {
  for (Region* region : grid.writable) {
    if (!region->freed) {
      if (incomplete) {
        if (grid.abandoned) region->fresh.assign(region->stored, false);
        const ByteRange usable{region->skew + region->usable.offset, region->usable.bytes};
        for (const ByteRange& run : region->fresh.runs(usable, false)) region->unknown.assign(run, true);
        region->has_unknown = true;
      }
      region->fresh.assign(region->stored, false);
      region->advance_written();
    }
    region->writable = false;
    region->stored = {};
  }
}

}  // namespace

std::vector<std::byte> pack_parameters(const DecodedKernel& kernel, const Launch& launch) {
  std::vector<std::byte> bytes(kernel.parameter_bytes + padding_bytes);
  const std::vector<Extent>& parameters = kernel.routines.front().signature.parameters;
  for (std::size_t at = 0; at < std::min(parameters.size(), launch.args.size()); ++at) {
    const std::span<const std::byte> value = launch.args[at].bytes();
    std::copy_n(value.begin(), std::min<std::size_t>(value.size(), parameters[at].bytes),
                bytes.begin() + parameters[at].offset);
  }
  return bytes;
}

GridState open_grid(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch) {
  const std::optional<Shape> cluster = kernel.cluster ? kernel.cluster : launch.cluster;
  check_cluster(launch.grid, cluster, kernel.needs_clusters, largest_cluster);
  GridState grid{.kernel = kernel,
                 .memory = memory,
                 .spec = spec,
                 .grid = launch.grid,
                 .block = launch.block,
                 .dynamic_shared_bytes = launch.shared_bytes,
                 .parameters = pack_parameters(kernel, launch),
                 .cluster = cluster.value_or(Shape{}),
                 .explicit_cluster = cluster.has_value()};
  if (launch.cooperative) {
    constexpr std::int64_t workspace_bytes = 256;
    grid.cooperative_workspace = memory.allocate(workspace_bytes, MemoryKind::device).address;
    memory.fill(grid.cooperative_workspace, std::byte{0}, workspace_bytes);
  }
  open_store_targets(grid);
  return grid;
}

void close_grid(GridState& grid, bool incomplete) {
  close_store_targets(grid, incomplete);
  grid.memory.release(grid.cooperative_workspace);
}

}  // namespace cudalab::sim
