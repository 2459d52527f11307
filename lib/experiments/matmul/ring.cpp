#include "experiments/matmul/ring.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "experiments/matmul/repack.hpp"

namespace cudalab::matmul {
namespace {

constexpr std::int64_t box_rows = 64;
constexpr std::int64_t barrier_bytes = kib;  // boxes are aligned to that, so the barriers after them take as much
constexpr std::int64_t most_stages = 8;

// As in kernels/wgmma.cuh.
std::int64_t consumers_of(const Tile& tile, Type operand) {
  if (operand != Type::tf32) return tile.m / box_rows;
  return tile.n == 256 ? 2 : tile.n / 64;
}

void check_tile(const Tile& tile, Type operand) {
  if (tile.m % box_rows != 0 || tile.n % box_rows != 0 || tile.m > 256 || tile.n > 256) {
    throw Skip(textf("wgmma takes a --tile-m and a --tile-n of 64, 128, 192 or 256, not {}x{}.", tile.m, tile.n));
  }
  const std::int64_t consumers = consumers_of(tile, operand);
  const std::int64_t sums = tile.m * tile.n / (consumers * warpgroup_threads);
  if (consumers > 3 || sums > (consumers == 3 ? 96 : 128)) {
    throw Skip(
        textf("a {}x{} tile leaves wgmma's warpgroups too few registers. Try a smaller --tile-m.", tile.m, tile.n));
  }
}

}  // namespace

void require_hopper(const Planner& planner) {
  if (planner.spec().architecture != 90) {
    throw Skip(textf("wgmma needs compute capability 9.0; this device has {}.", planner.spec().compute_capability()),
               ExitCode::unavailable);
  }
}

std::int64_t ring_depth(Type operand) { return box_row_bytes / element_bytes(stored_as(operand)); }

Block ring_block(Tile tile, Type operand, std::int64_t other_bytes) {
  check_tile(tile, operand);
  const std::int64_t stage_bytes = (tile.m + tile.n) * box_row_bytes;
  if (tile.stages == 0) {
    tile.stages = std::min(most_stages, (most_ring_bytes - barrier_bytes - other_bytes) / stage_bytes);
  }
  const std::int64_t consumer_threads = consumers_of(tile, operand) * warpgroup_threads;
  const std::int64_t threads = consumer_threads + warpgroup_threads;
  return {.tile = tile,
          .threads = threads,
          .working_warps = consumer_threads / warp_size,
          .registers = 64 * kib / threads / 8 * 8,  // the whole SM's, in the units of eight that they come in
          .shared_bytes = tile.stages * stage_bytes + barrier_bytes + other_bytes,
          .warp_m = tile.m,
          .warp_n = operand == Type::tf32 ? 4 * tile.n : tile.n,  // B is read once, and then held in registers
          .row_alignment = box_row_bytes,
          .widens_a = true,
          .widens_b = true};
}

void trim_waits(Block& block, const Operands& given) {
  block.starts_early = !given.in_chunks(given.k) || !given.in_chunks(given.n);
  if (block.tile.cluster * block.tile.m == box_rows) block.a_box_rows = std::min(box_rows, round_up(given.m, 8));
}

Kernel ring_kernel(Planner& planner, const std::string& name, const Block& block, Type operand, const Constants& more) {
  Constants constants = constants_of(block.tile);
  constants.set("TYPE", std::string(type_name(operand)));
  constants.set("SWAPPED", operand == Type::tf32);
  constants.set("STARTS_EARLY", block.starts_early);
  constants.set("A_ROWS", block.a_box_rows);
  constants.set("SHARED_BYTES", block.shared_bytes);
  for (const auto& [constant, value] : more) constants.set(constant, value);
  return planner.kernel(textf("matmul/{}.cu", name), "matmul_" + name, constants);
}

Launch launch_on_maps(Planner& planner, Plan& plan, const Kernel& kernel, const Block& block, const Shape& grid) {
  auto [a, b] = widened_operands(planner, plan);
  a.box_rows = static_cast<int>(block.a_box_rows);
  b.box_rows = static_cast<int>(block.tile.k);
  return {.kernel = kernel,
          .grid = grid,
          .block = {block.threads},
          .shared_bytes = block.shared_bytes,
          .args = {planner.device().tensor_map(a), planner.device().tensor_map(b)},
          .main = true,
          .starts_early = block.starts_early};
}

}  // namespace cudalab::matmul
