// docs/predictions.md says where the figures are published. Those in cards/ were saved by `cudalab calibrate`.
#include "device/model/rates.hpp"

#include <algorithm>
#include <array>

#include "compile/sources.hpp"
#include "core/units.hpp"
#include "device/model/model_file.hpp"

namespace cudalab {
namespace {

// clang-format off
constexpr std::array<RateField, 31> fields{{
    {"clock_mhz",               &Rates::clock_mhz,               100,  1e4, "The SMs' clock under load"},
    {"fp32_lanes",              &Rates::fp32_lanes,              1,    1024, "fp32 multiply-adds per SM per clock"},
    {"fp16_lanes",              &Rates::fp16_lanes,              0.5,  1024, "half2 multiply-adds per SM per clock"},
    {"fp64_lanes",              &Rates::fp64_lanes,              0.25, 1024, "fp64 multiply-adds per SM per clock"},
    {"integer_lanes",           &Rates::integer_lanes,           1,    1024, "Integer multiply-adds per SM per clock"},
    {"special_lanes",           &Rates::special_lanes,           1,    1024, "Fast exponentials per SM per clock"},
    {"load_store_lanes",        &Rates::load_store_lanes,        1,    1024, "Threads' loads per SM per clock"},
    {"mma_per_clock",           &Rates::mma_per_clock,           1,    1e5, "f16 multiply-adds of mma.sync per SM per clock"},
    {"shared_bytes_per_clock",  &Rates::shared_bytes_per_clock,  8,    1024, "What an SM reads of shared memory or L1"},
    {"l1_kib",                  &Rates::l1_kib,                  16,   4096, "An SM's L1 and shared memory together"},
    {"shared_cycles",           &Rates::shared_cycles,           10,   1e3, "A load's latency from shared memory"},
    {"l1_cycles",               &Rates::l1_cycles,               10,   1e3, "From L1"},
    {"l2_cycles",               &Rates::l2_cycles,               10,   1e4, "From L2"},
    {"dram_cycles",             &Rates::dram_cycles,             10,   1e4, "From DRAM"},
    {"l2_gb_per_s",             &Rates::l2_gb_per_s,             1,    1e6, "Reading L2"},
    {"scattered_stores_per_ns", &Rates::scattered_stores_per_ns, 0.01, 1e4, "Stores that each fill part of a sector"},
    {"dram_read_gb_per_s",      &Rates::dram_read_gb_per_s,      1,    1e6, "Reading DRAM"},
    {"dram_write_gb_per_s",     &Rates::dram_write_gb_per_s,     1,    1e6, "Writing it, between reads"},
    {"dram_wait_ns",            &Rates::dram_wait_ns,            0.01, 1e4, "What a read waits for others, with DRAM 55% busy"},
    {"dram_write_wait_ns",      &Rates::dram_write_wait_ns,      0.01, 1e4, "What it waits on top, times the share that are writes"},
    {"integer_atomic_ns",       &Rates::integer_atomic_ns,       0.01, 1e3, "Each integer atomic on one address"},
    {"float_atomic_ns",         &Rates::float_atomic_ns,         0.01, 1e3, "Each float addition to one address"},
    {"block_start_ns",          &Rates::block_start_ns,          0.01, 1e3, "From one block's start to the next, on the whole card"},
    {"kernel_us",               &Rates::kernel_us,               0.01, 1e3, "How long an empty kernel lasts"},
    {"events_us",               &Rates::events_us,               0.01, 1e3, "What two events add. Half of it parts a stream's kernels"},
    {"call_us",                 &Rates::call_us,                 0.01, 1e3, "The host's time to queue a launch"},
    {"upload_gb_per_s",         &Rates::upload_gb_per_s,         0.01, 1e4, "Copying from pinned memory"},
    {"download_gb_per_s",       &Rates::download_gb_per_s,       0.01, 1e4, "Copying to it"},
    {"both_ways_gb_per_s",      &Rates::both_ways_gb_per_s,      0.01, 1e4, "Both at once, together"},
    {"pageable_gb_per_s",       &Rates::pageable_gb_per_s,       0.01, 1e4, "Copying from or to ordinary memory"},
    {"copy_us",                 &Rates::copy_us,                 0.01, 1e3, "What a tiny copy adds to a stream"},
}};
// clang-format on

constexpr std::pair<const char*, std::string_view> calibrated_cards[] = {{"model/h100.json", "H100 SXM5 80GB"},
                                                                         {"model/h200.json", "H200 SXM 141GB"}};

// What a family of chips has in common.
struct Family {
  int architecture;
  double fp16_lanes;
  double load_store_lanes;
  double shared_bytes_per_clock;
  double l1_kib;
  double l1_cycles;
  double l2_cycles;
  double dram_cycles;
  double l2_bytes_per_sm_clock;
  int pcie_generation;
  std::string_view source;
};

// clang-format off
constexpr Family families[] = {
    //    half2  ld/st  shared   L1   latencies      L2  PCIe
    { 70,    64,    32,    128, 128,  34, 199, 440,  20, 3, "Jia and others, arXiv 1804.06826"},
    { 75,    64,    16,     64,  96,  38, 194, 440,  20, 3, "Jia and others, arXiv 1903.07486"},
    { 80,   128,    32,    128, 192,  33, 206, 550,  35, 4, "RRZE-HPC/gpu-benches, on an A100"},
    { 86,    64,    16,    128, 128,  33, 250, 550,  17, 4, "RRZE-HPC/gpu-benches, on an A40"},
    { 89,    64,    16,    128, 128,  34, 274, 620,  15, 4, "RRZE-HPC/gpu-benches, on an L40"},
    { 90,   128,    32,    128, 256,  39, 291, 695,  35, 5, "cudalab calibrate, on an H100"},
    {100,    64,    32,    128, 256,  39, 300, 800,  28, 5, "estimates from an H100's measurements"},
    {110,    64,    16,    128, 128,  39, 350, 850,  19, 5, "estimates from an L40's published figures"},
};
// clang-format on

// As measured with the link of PCIe 5. Each earlier generation has half the rate.
void set_link(Rates& rates, int generation) {
  const double share = 1.0 / (1 << (5 - generation));
  rates.upload_gb_per_s = 50.6 * share;
  rates.download_gb_per_s = 54.0 * share;
  rates.both_ways_gb_per_s = 83.2 * share;
  rates.pageable_gb_per_s = std::min(8.1, 0.6 * rates.upload_gb_per_s);
  rates.copy_us = 2.0;
}

// L2's clock is not published, and is taken to keep step with the SMs'.
void set_memory(Rates& rates, const DeviceSpec& spec, const Family& family) {
  constexpr double h100_clock_mhz = 1980;
  const double slower = h100_clock_mhz / rates.clock_mhz;
  rates.l2_gb_per_s = family.l2_bytes_per_sm_clock * spec.sm_count * rates.clock_mhz / 1e3;
  rates.scattered_stores_per_ns = rates.l2_gb_per_s / 107;
  rates.integer_atomic_ns = 0.585 * slower;
  rates.float_atomic_ns = 1.755 * slower;
  rates.block_start_ns = 0.6 * slower;

  const bool stacked = spec.memory_bus_bits.value_or(0) >= 2048;  // HBM comes closer to its peak than GDDR
  const double share_of_peak = !stacked ? 0.93 : spec.architecture >= 90 ? 0.965 : 0.94;
  rates.dram_read_gb_per_s = share_of_peak * *spec.peak_gb_per_s();
  rates.dram_write_gb_per_s = 0.91 * rates.dram_read_gb_per_s;
  // From gpu-stream of RRZE-HPC/gpu-benches, on a GH200, an A100 and an L40.
  rates.dram_wait_ns = stacked ? 48 : 20;
  rates.dram_write_wait_ns = !stacked ? 20 : spec.architecture >= 90 ? 212 : 80;
}

}  // namespace

std::span<const RateField> rate_fields() { return fields; }

std::optional<Rates> rates_of(const DeviceSpec& spec) {
  if (spec.rates) return *spec.rates;
  for (const auto& [file, built_in_name] : calibrated_cards) {
    const DeviceSpec card = parse_model_file(embedded_source(file).text, file);
    if (spec.name == built_in_name || spec.name == card.name) return *card.rates;
  }
  return published_rates(spec);
}

std::optional<Rates> published_rates(const DeviceSpec& spec) {
  if (!spec.units || !spec.peak_gb_per_s() || spec.sm_clock_mhz.value_or(0) <= 0 || spec.l2_bytes.value_or(0) <= 0 ||
      spec.architecture < families[0].architecture) {
    return std::nullopt;
  }
  const Family& family = *(std::ranges::upper_bound(families, spec.architecture, {}, &Family::architecture) - 1);
  const bool hopper = spec.architecture == 90;
  // Hopper's tensor cores reach their peak only through wgmma: Luo and others, arXiv 2402.13499.
  const double mma = spec.tensor_rates ? spec.tensor_rates->f16 * (hopper ? 0.63 : 1) : 2 * family.fp16_lanes;
  Rates rates{.source = std::string(family.source),
              .clock_mhz = *spec.sm_clock_mhz,
              .fp32_lanes = static_cast<double>(spec.units->fp32),
              .fp16_lanes = family.fp16_lanes,
              .fp64_lanes = static_cast<double>(spec.units->fp64),
              .integer_lanes = 64,
              .special_lanes = 16,
              .load_store_lanes = family.load_store_lanes,
              .mma_per_clock = spec.architecture == 100 || spec.architecture == 103 ? 1024 : mma,
              .shared_bytes_per_clock = family.shared_bytes_per_clock,
              .l1_kib = std::max(family.l1_kib, static_cast<double>(spec.shared_bytes_per_sm) / kib + 28),
              .shared_cycles = 28.6,
              .l1_cycles = family.l1_cycles,
              .l2_cycles = family.l2_cycles,
              .dram_cycles = family.dram_cycles,
              .kernel_us = 0.97,
              .events_us = 2.1,
              .call_us = 4.06};
  set_memory(rates, spec, family);
  set_link(rates, family.pcie_generation);
  return rates;
}

}  // namespace cudalab
