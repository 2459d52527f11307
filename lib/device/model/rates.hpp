// How fast the parts of a card work: all that a prediction knows of it beyond its DeviceSpec.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "device/model/spec.hpp"

namespace cudalab {

// rate_fields says what each figure means.
struct Rates {
  bool calibrated = false;
  std::string source;  // where the figures come from

  double clock_mhz = 0;
  double fp32_lanes = 0;
  double fp16_lanes = 0;
  double fp64_lanes = 0;
  double integer_lanes = 0;
  double special_lanes = 0;
  double load_store_lanes = 0;
  double mma_per_clock = 0;
  double shared_bytes_per_clock = 0;
  double l1_kib = 0;

  double shared_cycles = 0;
  double l1_cycles = 0;
  double l2_cycles = 0;
  double dram_cycles = 0;

  double l2_gb_per_s = 0;
  double scattered_stores_per_ns = 0;
  double dram_read_gb_per_s = 0;
  double dram_write_gb_per_s = 0;
  double dram_wait_ns = 0;
  double dram_write_wait_ns = 0;
  double integer_atomic_ns = 0;
  double float_atomic_ns = 0;

  double block_start_ns = 0;
  double kernel_us = 0;
  double events_us = 0;
  double call_us = 0;

  double upload_gb_per_s = 0;
  double download_gb_per_s = 0;
  double both_ways_gb_per_s = 0;
  double pageable_gb_per_s = 0;
  double copy_us = 0;
};

struct RateField {
  std::string_view name;  // in a model file
  double Rates::* member;
  double least;
  double most;
  std::string_view meaning;
};

std::span<const RateField> rate_fields();

// Those of the card's model file, or else built-in ones. Nothing for a model with no clock or memory to go by.
std::optional<Rates> rates_of(const DeviceSpec& spec);

// Those of the chip's family, fitted to the card's data sheet.
std::optional<Rates> published_rates(const DeviceSpec& spec);

}  // namespace cudalab
