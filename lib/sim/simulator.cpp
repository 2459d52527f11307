#include "sim/simulator.hpp"

#include <cstdlib>
#include <cstring>

#include "device/owners.hpp"

namespace cudalab {
namespace {

class CpuDevice final : public Simulator {
 public:
  explicit CpuDevice(DeviceSpec model) : spec_(std::move(model)) {}

  [[nodiscard]] const DeviceSpec& spec() const override { return spec_; }
  Address allocate(std::int64_t bytes, MemoryKind) override {
    return address_of(std::aligned_alloc(256, round_up(bytes + 1, 256)));
  }
  void release(Address address, MemoryKind) noexcept override { std::free(host_pointer<void>(address)); }
  std::int64_t free_bytes() override { return std::int64_t{4} << 30; }
  void write(Address to, std::span<const std::byte> from) override {
    copy(to, address_of(from.data()), std::ssize(from), {});
  }
  void read(std::span<std::byte> to, Address from) override { copy(address_of(to.data()), from, std::ssize(to), {}); }
  void copy(Address to, Address from, std::int64_t bytes, Stream) override {
    std::memmove(host_pointer<void>(to), host_pointer<void>(from), bytes);
  }
  void fill(Address to, std::byte value, std::int64_t bytes, Stream) override {
    std::memset(host_pointer<void>(to), static_cast<int>(value), bytes);
  }
  void launch(const Launch&, Stream) override {
    throw Skip("the simulator cannot run kernels.", ExitCode::unavailable);
  }
  Stream create_stream(StreamOptions) override { return {++handles_}; }
  void destroy(Stream) noexcept override {}
  Event create_event() override { return {++handles_}; }
  void destroy(Event) noexcept override {}
  void record(Event, Stream) override {}
  void wait(Stream, Event) override {}
  std::optional<double> elapsed_ms(Event, Event) override { return std::nullopt; }
  void synchronize(Stream) override {}
  void synchronize() override {}

  std::vector<Observation> take_observations() override { return {}; }
  [[nodiscard]] std::vector<ByteRange> known_ranges(Address, std::int64_t bytes) const override { return {{0, bytes}}; }
  void mark_guard(Address, std::int64_t) override {}
  std::optional<Allocation> find_symbol(const std::shared_ptr<const Module>&, std::string_view) override { return {}; }
  [[nodiscard]] std::optional<Allocation> find_allocation(Address) const override { return {}; }
  bool register_host_memory(Address, std::int64_t) override { return true; }
  void set_heap_bytes(std::int64_t) override {}

 private:
  DeviceSpec spec_;
  std::uintptr_t handles_ = 0;
};

}  // namespace

std::unique_ptr<Simulator> open_simulator(DeviceSpec model, SimulatorOptions) {
  return std::make_unique<CpuDevice>(std::move(model));
}

}  // namespace cudalab
