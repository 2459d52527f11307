// The figures are a least-squares fit to the times of about 100 tilings at each of some 700 random shapes, on an H100
// and an H200. The terms overlap, so one figure alone says little. Those of mma.cu and split.cu are derived from their
// relatives'.
#include "experiments/matmul/cost.hpp"

#include <algorithm>
#include <cmath>

namespace cudalab::matmul {

// clang-format off
//                              launch  start  step  product  operand    fetch   ragged   store  ragged  warps  cluster
const Costs tuned_costs      {  8040,  2210, 53.4,   0.938,    2.84,  0.0398,  0.0234, 0.0798,  0.714,  2.73,       0};
const Costs direct_fma_costs {  7110,   984,  119,    1.23,    3.03,  0.0311,  0.0189,  0.057, 0.0275,  4.63,    2870};
const Costs cluster_costs    {  9190,   382, 81.2,   0.824,    3.64,  0.0152,  0.0122, 0.0877,  0.632,  0.25,    1700};
const Costs swapped_costs    {  9490,  1090,  151,   0.688,    17.3,  0.0155, 0.00914, 0.0707,  0.284,   1.6,    66.4};
const Costs deep_costs       {  5910,  3630, 77.3,   0.324,   0.729,  0.0204, 0.00434, 0.0764, 0.0098,  2.42,    2470};
const Costs direct_mma_costs {  7960,   914,  304,   0.123,    67.1,  0.0196,  0.0224, 0.0615,  0.241,     2,    2700};
const Costs mma_costs        {  7960,   914,  304,   0.111,    67.1,  0.0196,  0.0224, 0.0877,  0.241,     2,       0};
const Costs split_costs      {  9190,   382,  244,   0.309,    1.36,  0.0228,       0, 0.0877,  0.632,  0.25,       0};
// clang-format on

namespace {

constexpr double add_launch = 8460;    // clocks for the launch of add_parts.cu
constexpr double add_byte = 1.54;      // for each byte of the parts, the bytes that DRAM could move meanwhile
constexpr double widen_launch = 4860;  // the same for widen.cu
constexpr double widen_byte = 1.99;
constexpr double early_add = 2600;  // what an early start (kernels/early_start.cuh) saves of each; measured, not fitted
constexpr double early_widen = 3900;
constexpr double dram_byte = 0.696;  // as add_byte, for each byte of A, B and C
constexpr double dram_run = 38.5;    // and on top, for each run of neighbouring bytes that a block fetches
constexpr double latency = 682;      // clocks of a step's fetch, which more stages hide
constexpr double unhidden_store =
    0.733;                          // the share of its stores that a block cannot hide behind its neighbours on the SM
constexpr double crowding = 0.207;  // the blocks by which large clusters put the busiest SM above its share

double real(std::int64_t count) { return static_cast<double>(count); }

class Estimate {
 public:
  Estimate(const DeviceSpec& spec, const Operands& given, const Tiling& tiling)
      : spec_(spec), given_(given), tiling_(tiling), block_(tiling.block), tile_(block_.tile), costs_(*block_.costs) {}

  [[nodiscard]] double clocks() const {
    const double on_sms = clocks_of(tiling_.whole_tiles, given_.k) +
                          clocks_of(tiling_.shared_tiles * tiling_.ways, ceil_div(given_.k, tiling_.ways)) +
                          ragged_store_clocks();
    const double runs = real(given_.m * given_.k) / real(tile_.k) + real(given_.k * given_.n) / real(tile_.n);
    const double bytes = a_bytes() + b_bytes() + real(given_.m * given_.n) * element_bytes_;
    const double on_dram = (bytes * dram_byte + runs * dram_run) / dram_bytes_per_clock_;
    const double longer = std::pow(std::pow(on_sms, 4) + std::pow(on_dram, 4), 0.25);  // with a rounded corner
    return costs_.launch + (cluster_size() > 1 ? costs_.cluster : 0) + longer + other_launches();
  }

 private:
  [[nodiscard]] double a_bytes() const { return real(given_.m * given_.k) * element_bytes_; }
  [[nodiscard]] double b_bytes() const { return real(given_.k * given_.n) * element_bytes_; }
  [[nodiscard]] bool over_work_items() const { return block_.method == Method::tiles; }
  [[nodiscard]] std::int64_t cluster_size() const { return over_work_items() ? tile_.cluster : tiling_.ways; }

  [[nodiscard]] double other_launches() const {
    const double widened = (block_.widens_a && !given_.in_chunks(given_.k) ? a_bytes() : 0) +
                           (block_.widens_b && !given_.in_chunks(given_.n) ? b_bytes() : 0);
    const std::int64_t parts = over_work_items() ? tiling_.shared_tiles * tiling_.ways * tile_.cluster : 0;
    const double part_bytes = real(parts * tile_.m * tile_.n) * sizeof(float);
    const double widening = widen_launch - (block_.starts_early ? early_widen : 0);
    const double adding = add_launch - (spec_.architecture >= 90 ? early_add : 0);
    return (widened > 0 ? widening + widened * widen_byte / dram_bytes_per_clock_ : 0) +
           (parts > 0 ? adding + part_bytes * add_byte / dram_bytes_per_clock_ : 0);
  }

  // For each byte of an operand with rows of that length. A widened copy is well aligned.
  [[nodiscard]] double fetch_clocks(std::int64_t columns, bool widens) const {
    const bool copied = widens && !given_.in_chunks(columns);
    const bool ragged = !copied && columns * given_.element_bytes() % block_.row_alignment != 0;
    return costs_.fetch + (ragged ? costs_.ragged_fetch : 0);
  }

  // Multiply-adds of one SM in a clock.
  [[nodiscard]] double peak() const {
    if (given_.type == Type::f32) return spec_.units ? spec_.units->fp32 : 128;
    return (spec_.tensor_rates ? spec_.tensor_rates->f16 : 2048) * 2 / element_bytes_;
  }

  // One block's part of an SM's time, for each depth. Fetching and multiplying overlap, but not perfectly.
  [[nodiscard]] double clocks_per_depth() const {
    const double reading = costs_.operand * (1 / real(block_.warp_m) + 1 / real(block_.warp_n));
    const double fetching = real(tile_.m) * fetch_clocks(given_.k, block_.widens_a) +
                            real(tile_.n) / real(tile_.cluster) * fetch_clocks(given_.n, block_.widens_b);
    return std::hypot(real(tile_.m * tile_.n) / peak() * (costs_.product + reading), fetching * element_bytes_);
  }

  [[nodiscard]] double store_clocks() const {
    const double bytes_each = over_work_items() ? element_bytes_ : real(block_.groups) * sizeof(float);
    return real(std::min(tile_.m, given_.m) * std::min(tile_.n, given_.n)) * bytes_each * costs_.store;
  }

  // L2 is slow to take parts of sectors. Where rows are odd, work items cannot even store pairs. A second block
  // on the SM computes meanwhile.
  [[nodiscard]] double ragged_store_clocks() const {
    if (given_.in_chunks(given_.n)) return 0;
    const double stores = over_work_items() && given_.n % 2 != 0 ? 2 : 1;
    const double hidden = tiling_.blocks_per_sm > 1 ? 0.5 : 0;
    return (1 - hidden) * stores * costs_.ragged_store * real(given_.m * given_.n) / spec_.sm_count;
  }

  // A cluster must fit in one group of about 16 SMs, and not all groups are whole.
  [[nodiscard]] double usable_sms() const {
    if (cluster_size() <= 2) return spec_.sm_count;
    const std::int64_t places = 16 * tiling_.blocks_per_sm;
    return 0.92 * spec_.sm_count * real(places - places % cluster_size()) / real(places);
  }

  // The busiest SM's time for so many work items of that depth.
  [[nodiscard]] double clocks_of(std::int64_t items, std::int64_t depth) const {
    if (items == 0) return 0;
    depth = round_up(depth, block_.method == Method::direct ? 16 : tile_.k);
    const double waiting = real(ceil_div(depth, tile_.k)) * (costs_.step + latency / real(tile_.stages - 1));
    const auto wave_of = [&](double blocks) {
      const double working =
          std::hypot(blocks, costs_.warps / real(block_.working_warps)) * real(depth) * clocks_per_depth();
      return costs_.start + std::hypot(working + (1 + (blocks - 1) * unhidden_store) * store_clocks(), waiting);
    };
    const double resident = real(tiling_.blocks_per_sm);
    const double share = real(items * tile_.cluster) / usable_sms();
    const double full_waves = std::ceil(std::ceil(share) / resident) - 1;
    const bool crowded = cluster_size() > 2 && resident > 1 && share > 0.5;
    return full_waves * wave_of(resident) +
           wave_of(std::ceil(share) - full_waves * resident + (crowded ? crowding : 0));
  }

  const DeviceSpec& spec_;
  const Operands& given_;
  const Tiling& tiling_;
  const Block& block_;
  const Tile& tile_;
  const Costs& costs_;
  double element_bytes_ = real(given_.element_bytes());
  double dram_bytes_per_clock_ = 1e3 * spec_.peak_gb_per_s().value_or(1000) / spec_.sm_clock_mhz.value_or(1500);
};

}  // namespace

double estimated_clocks(const DeviceSpec& spec, const Operands& given, const Tiling& tiling) {
  return Estimate(spec, given, tiling).clocks();
}

}  // namespace cudalab::matmul
