#include "experiments/warps/cover.hpp"

#include <algorithm>
#include <array>

namespace cudalab::warps {
namespace {

// Some blocks along one axis, and how many threads of each are on the data.
struct Stretch {
  std::int64_t blocks = 0;
  std::int64_t inside = 0;
};

// The whole blocks, and the one that hangs over the edge.
std::array<Stretch, 2> stretches(std::int64_t data, std::int64_t block) {
  return {{{data / block, block}, {data % block > 0 ? 1 : 0, data % block}}};
}

WarpCensus count_in_block(const Shape& block, const Shape& inside) {
  WarpCensus census;
  for (std::int64_t first = 0; first < block.volume(); first += warp_size) {
    const std::int64_t threads = std::min<std::int64_t>(warp_size, block.volume() - first);
    std::int64_t working = 0;
    for (std::int64_t lane = 0; lane < threads; ++lane) {
      if (is_inside(index_of_thread(first + lane, block), inside)) ++working;
    }
    if (working == 0) ++census.idle;
    if (working > 0 && working < threads) ++census.divergent;
  }
  return census;
}

}  // namespace

Shape grid_over(const Shape& data, const Shape& block) {
  return {ceil_div(data.x, block.x), ceil_div(data.y, block.y), ceil_div(data.z, block.z)};
}

Shape inside_last_block(const Shape& data, const Shape& block) {
  return {(data.x - 1) % block.x + 1, (data.y - 1) % block.y + 1, (data.z - 1) % block.z + 1};
}

Shape index_of_thread(std::int64_t thread, const Shape& block) {
  return {thread % block.x, thread / block.x % block.y, thread / (block.x * block.y)};
}

bool is_inside(const Shape& index, const Shape& extent) {
  return index.x < extent.x && index.y < extent.y && index.z < extent.z;
}

// Along each axis a block is whole or cut, so there are only eight kinds of block to look at.
WarpCensus count_edge_warps(const Shape& data, const Shape& block) {
  WarpCensus census;
  for (const Stretch& z : stretches(data.z, block.z)) {
    for (const Stretch& y : stretches(data.y, block.y)) {
      for (const Stretch& x : stretches(data.x, block.x)) {
        const std::int64_t blocks = x.blocks * y.blocks * z.blocks;
        if (blocks == 0) continue;
        const WarpCensus each = count_in_block(block, {x.inside, y.inside, z.inside});
        census.divergent += blocks * each.divergent;
        census.idle += blocks * each.idle;
      }
    }
  }
  return census;
}

}  // namespace cudalab::warps
