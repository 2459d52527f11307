#include "calibration/calibration.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compile/nvrtc/compiler.hpp"
#include "core/error.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/interface/graphs.hpp"
#include "device/interface/owners.hpp"
#include "report/model/statistics.hpp"

namespace cudalab {
namespace {

// As in probes.cu.
constexpr double steps_per_round = 128;
constexpr double hops_per_round = 16;
constexpr std::int64_t line_bytes = 128;

constexpr std::int64_t block = 256;
constexpr std::int64_t vector_bytes = 16;

using Work = std::function<void(Stream)>;

class Calibration {
 public:
  Calibration(Device& device, const CalibrationOptions& options, Rates published)
      : device_(device),
        options_(options),
        spec_(device.spec()),
        module_(compile(embedded_source("calibration/probes.cu"), {}, spec_.architecture)),
        blocks_(std::int64_t{spec_.sm_count} * 4),
        array_bytes_(
            std::bit_ceil(static_cast<std::uint64_t>(std::max(4 * *spec_.l2_bytes, 16 * threads() * vector_bytes)))),
        first_(device, array_bytes_),
        second_(device, array_bytes_),
        rates_(std::move(published)) {}

  Rates run() {
    for (const Buffer* array : {&first_, &second_}) device_.fill(array->address(), std::byte{0}, array_bytes_, {});
    measure_arithmetic();
    measure_latencies();
    measure_bandwidths();
    measure_launches();
    measure_link();
    return rates_;
  }

 private:
  [[nodiscard]] std::int64_t threads() const { return blocks_ * block; }
  [[nodiscard]] std::int64_t scaled(double length) const {
    return std::max<std::int64_t>(std::llround(length * options_.effort), 2);
  }

  // The median, after one run to warm up. The clock that was last seen is kept, up to the card's highest.
  double ns_of(const Work& work, bool flush_l2 = false, Clock clock = Clock::device) {
    work({});
    device_.synchronize();
    std::vector<double> times;
    for (int number = 0; number < options_.samples; ++number) {
      throw_if_interrupted();
      const Sample sample = options_.time(work, clock, flush_l2);
      times.push_back(sample.milliseconds * 1e6);
      clock_mhz_ = std::min(sample.sm_clock_mhz.value_or(clock_mhz_), *spec_.sm_clock_mhz);
    }
    return median(times);
  }

  // What one more of something costs, from runs with `count` of them and with twice as many.
  double ns_for_each(std::int64_t count, const std::function<Work(std::int64_t)>& with, bool flush_l2 = false,
                     Clock clock = Clock::device) {
    const double shorter = ns_of(with(count), flush_l2, clock);
    return (ns_of(with(2 * count), flush_l2, clock) - shorter) / static_cast<double>(count);
  }

  Work launching(const char* kernel, Shape grid, Shape threads, std::vector<Argument> args, std::int64_t times = 1) {
    const Launch launch{.kernel = {module_, kernel}, .grid = grid, .block = threads, .args = std::move(args)};
    check_launch(spec_, launch);
    return [this, launch, times](Stream stream) {
      for (std::int64_t time = 0; time < times; ++time) device_.launch(launch, stream);
    };
  }

  // A probe's arguments are an array, its rounds and perhaps more.
  double ns_per_round(const char* kernel, std::int64_t rounds, const std::vector<Argument>& more = {},
                      bool one_thread = false, bool flush_l2 = false) {
    const auto with = [&](std::int64_t count) {
      std::vector<Argument> args{first_.address(), count};
      args.insert(args.end(), more.begin(), more.end());
      return one_thread ? launching(kernel, {1}, {1}, args) : launching(kernel, {blocks_}, {block}, args);
    };
    return ns_for_each(rounds, with, flush_l2);
  }

  // Threads' steps per SM per clock, at the clock of that run. `expected` only sets its length, to about 0.5 ms.
  double lanes_of(const char* kernel, double expected, const std::vector<Argument>& more = {}) {
    const double ns = ns_per_round(kernel, scaled(8 * expected), more);
    return steps_per_round * static_cast<double>(threads()) / spec_.sm_count / (ns * clock_mhz_ / 1e3);
  }

  // Units come in powers of two, and a loop's own instructions take a few percent.
  static double whole_units(double lanes) { return std::exp2(std::round(std::log2(lanes))); }

  void measure_arithmetic() {
    rates_.fp32_lanes = whole_units(lanes_of("fp32", rates_.fp32_lanes));
    rates_.clock_mhz = clock_mhz_;
    rates_.fp64_lanes = whole_units(lanes_of("fp64", rates_.fp64_lanes));
    rates_.fp16_lanes = whole_units(lanes_of("fp16", rates_.fp16_lanes));
    rates_.integer_lanes = whole_units(lanes_of("integer", rates_.integer_lanes));
    rates_.special_lanes = whole_units(lanes_of("special", rates_.special_lanes));
    rates_.load_store_lanes = whole_units(lanes_of("shared_words", rates_.load_store_lanes));
    rates_.shared_bytes_per_clock = whole_units(vector_bytes * lanes_of("shared_vectors", 8));
    const double products_per_lane = 16.0 * 8 * (spec_.architecture >= 80 ? 16 : 8) / warp_size;
    if (spec_.architecture >= 75)
      rates_.mma_per_clock = products_per_lane * lanes_of("mma", rates_.mma_per_clock / products_per_lane);
  }

  // The shorter run makes a lap of a ring that is to stay in a cache, and no run makes one of a ring that is not.
  double cycles_per_hop(std::int64_t ring_bytes, bool cached) {
    const std::int64_t nodes = ring_bytes / line_bytes;
    launching("link", {ceil_div(nodes, block)}, {block}, {first_.address(), nodes, nodes * 5 / 13 | 1})({});
    const std::int64_t rounds = cached ? std::max(scaled(256), nodes / 16) : std::min(scaled(256), nodes / 32);
    return ns_per_round("chase", rounds, {second_.address()}, true, !cached) * clock_mhz_ / 1e3 / hops_per_round;
  }

  void measure_latencies() {
    rates_.shared_cycles = ns_per_round("chase_shared", scaled(1024), {}, true) * clock_mhz_ / 1e3 / hops_per_round;
    rates_.l1_cycles = cycles_per_hop(8 * kib, true);
    rates_.l2_cycles = cycles_per_hop(std::min(mib, array_bytes_ / 16), true);
    rates_.dram_cycles = cycles_per_hop(array_bytes_, false);
  }

  void measure_bandwidths() {
    const auto round_bytes = static_cast<double>(threads() * vector_bytes);
    const std::int64_t in_l2 = array_bytes_ / 32;  // from an eighth to a quarter of it
    const std::int64_t half_array = array_bytes_ / (threads() * vector_bytes) / 2;
    rates_.l2_gb_per_s = round_bytes / ns_per_round("read", scaled(512), {in_l2 / vector_bytes - 1, second_.address()});
    const double read_ns =
        ns_per_round("read", half_array, {array_bytes_ / vector_bytes - 1, second_.address()}, false, true);
    rates_.dram_read_gb_per_s = round_bytes / read_ns;
    const auto copying = [&](std::int64_t rounds) {
      return launching("copy", {rounds * blocks_}, {block}, {first_.address(), second_.address()});
    };
    rates_.dram_write_gb_per_s = round_bytes / (ns_for_each(half_array, copying, true) - read_ns);
    const auto all = static_cast<double>(threads());
    rates_.scattered_stores_per_ns = all / ns_per_round("scatter", scaled(128), {in_l2 / line_bytes - 1});
    rates_.integer_atomic_ns = ns_per_round("add_integers", scaled(4), {0}) / all;
    rates_.float_atomic_ns = ns_per_round("add_floats", scaled(4), {0}) / all;
  }

  void measure_launches() {
    const auto in_a_row = [&](std::int64_t times) { return launching("nothing", {1}, {warp_size}, {}, times); };
    rates_.block_start_ns = ns_for_each(
        scaled(500'000), [&](std::int64_t blocks) { return launching("nothing", {blocks}, {warp_size}, {}); });
    // In a graph, kernels follow each other without the pauses that a stream leaves.
    const auto in_a_graph = [&](std::int64_t times) -> Work {
      const std::vector<Launch> launches(static_cast<std::size_t>(times),
                                         {.kernel = {module_, "nothing"}, .block = {warp_size}});
      return [graph = std::shared_ptr(device_.graphs().capture(launches))](Stream stream) { graph->launch(stream); };
    };
    rates_.kernel_us = ns_for_each(64, in_a_graph) / 1e3;
    rates_.events_us = std::max(0.01, ns_of(in_a_row(1)) / 1e3 - rates_.kernel_us);
    rates_.call_us = ns_for_each(scaled(200), in_a_row, false, Clock::host) / 1e3;
  }

  void measure_link() {
    const std::int64_t bytes = std::min(scaled(32 * mib), array_bytes_ / 2);
    const Buffer pinned(device_, 4 * bytes, MemoryKind::pinned);
    device_.fill(pinned.address(), std::byte{0}, pinned.bytes(), {});
    std::vector<std::byte> pageable(static_cast<std::size_t>(2 * bytes));
    const auto copying = [&](Address to, Address from) {
      return [=, this](std::int64_t size) -> Work {
        return [=, this](Stream stream) { device_.copy(to, from, size, stream); };
      };
    };
    rates_.upload_gb_per_s = 1 / ns_for_each(bytes, copying(first_.address(), pinned.address()));
    rates_.download_gb_per_s = 1 / ns_for_each(bytes, copying(pinned.address(), first_.address()));
    rates_.pageable_gb_per_s =
        1 / ns_for_each(bytes, copying(first_.address(), address_of(pageable.data())), false, Clock::host);
    rates_.copy_us = std::max(0.01, ns_of(copying(first_.address(), pinned.address())(4)) / 1e3 - rates_.events_us);

    const Owned<Stream> up(device_, device_.create_stream({}));
    const Owned<Stream> down(device_, device_.create_stream({}));
    const auto both_ways = [&](std::int64_t size) -> Work {
      return [&, size](Stream) {
        device_.copy(first_.address(), pinned.address(), size, up.get());
        device_.copy(pinned.address() + 2 * bytes, second_.address(), size, down.get());
      };
    };
    rates_.both_ways_gb_per_s = 2 / ns_for_each(bytes, both_ways, false, Clock::host);
  }

  Device& device_;
  const CalibrationOptions& options_;
  const DeviceSpec& spec_;
  std::shared_ptr<const Module> module_;
  std::int64_t blocks_;       // that every card holds at once
  std::int64_t array_bytes_;  // a power of two, and several times L2
  Buffer first_;
  Buffer second_;
  Rates rates_;
  double clock_mhz_ = rates_.clock_mhz;
};

}  // namespace

Rates calibrate(Device& device, const CalibrationOptions& options) {
  const std::optional<Rates> published = published_rates(device.spec());
  if (!published) {
    throw Error(ExitCode::unavailable,
                textf("cudalab has no model of the chip in the {}, so it cannot calibrate one.", device.spec().name));
  }
  Rates rates = Calibration(device, options, *published).run();
  for (const RateField& field : rate_fields()) {
    const double value = rates.*field.member;
    if (value >= field.least && value <= field.most) continue;
    throw Error(
        ExitCode::failure,
        textf("{} came out as {:.3g}, which cannot be right. Is another program using the GPU?", field.name, value));
  }
  rates.calibrated = true;
  rates.source = "cudalab calibrate";
  return rates;
}

}  // namespace cudalab
