// A grid of blocks laid over some data, one thread to an element.
#pragma once

#include <cstdint>

#include "core/shape.hpp"

namespace cudalab::warps {

struct WarpCensus {
  std::int64_t divergent = 0;  // with threads on both sides of the data's edge
  std::int64_t idle = 0;       // with all their threads beyond it
};

// The blocks needed along each axis.
Shape grid_over(const Shape& data, const Shape& block);

// The part of the grid's last block that lies on the data.
Shape inside_last_block(const Shape& data, const Shape& block);

// Threads are numbered with x fastest, then y, then z. Each 32 in that order are a warp.
Shape index_of_thread(std::int64_t thread, const Shape& block);

bool is_inside(const Shape& index, const Shape& extent);

// It takes the same short time for any size of data.
WarpCensus count_edge_warps(const Shape& data, const Shape& block);

}  // namespace cudalab::warps
