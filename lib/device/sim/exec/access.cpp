#include "device/sim/exec/access.hpp"

#include "core/text.hpp"

namespace cudalab::sim {
namespace {

// Stands in for the memory of an access that is left out.
std::byte* nowhere() {
  thread_local Payload bytes;
  bytes = {};
  return bytes.data();
}

// The lanes that can go with the first of them, into its area.
Mask lanes_within(const Request& request, Mask lanes, const Area& area) {
  constexpr std::uint64_t reach = 1 << 29;
  const std::uint64_t leader = request.addresses[first_lane(lanes)];
  Mask within = lane_bit(first_lane(lanes));
  for (const int lane : EachLane{lanes}) {
    const std::uint64_t address = request.addresses[lane];
    const std::uint64_t offset = address - area.address;
    const bool inside = offset < area.bytes && offset + request.use.bytes <= area.bytes;
    if (inside && address % request.use.bytes == 0 && address - leader + reach < 2 * reach) within |= lane_bit(lane);
  }
  return within;
}

Mask differing_lanes(const Access& access, const PerLane<Payload>& values, bool write) {
  Mask changed = 0;
  for (const int lane : EachLane{access.lanes}) {
    if (std::memcmp(access.place(lane), values[lane].data(), access.use.bytes) == 0) continue;
    changed |= lane_bit(lane);
    if (write) copy_access(access.place(lane), values[lane].data(), access.use.bytes);
  }
  return changed;
}

}  // namespace

std::string describe(const MemoryUse& use) {
  const char* plain = use.effect == Effect::load ? "read" : "write";
  return textf("{}-byte {}", use.bytes, use.effect == Effect::update ? "atomic" : plain);
}

Request request_of(const Warp& warp, const Instruction& instruction, Mask lanes) {
  Request request;
  request.instruction = &instruction;
  request.use = instruction.memory;
  request.lanes = lanes;
  const Slot& base = warp.in(instruction.in[0]);
  const std::uint64_t kept_bits = instruction.memory.wide_address ? ~std::uint64_t{0} : window_bytes - 1;
  for (int lane = 0; lane < warp_size; ++lane)
    request.addresses[lane] = (base.get(lane) + request.use.offset) & kept_bits;
  return request;
}

Mask carry_out(Warp& warp, const Request& request, const Move& move) {
  Worker& worker = warp.block().worker();
  const Instruction& instruction = *request.instruction;
  const bool other_end = request.use.effect != instruction.memory.effect && instruction.memory.effect != Effect::none;
  LastAccess& last = worker.last_accesses[instruction.pattern + (other_end ? 1 : 0)];
  Pattern& pattern = last.pattern;
  Slot addresses;
  for (int lane = 0; lane < warp_size; ++lane) addresses.set(lane, request.addresses[lane]);

  Mask left_out = 0;
  unsigned spaces_seen = 0;
  for (Mask left = request.lanes; left != 0;) {
    const int leader = first_lane(left);
    const std::uint64_t address = request.addresses[leader];
    Mask lanes = left;
    std::optional<Area> area = last.area;
    if (left != request.lanes || !worker.moves.find_pattern(pattern, addresses, true, lanes, request.use.bytes) ||
        !fits(warp, *area, pattern, address)) {
      area = find_area(warp, request, leader);
      lanes = area ? lanes_within(request, left, *area) : lane_bit(leader);
      if (area) worker.moves.find_pattern(pattern, addresses, true, lanes, request.use.bytes);
      if (area && (area->region == nullptr || !area->region->in_heap)) last.area = *area;  // a kernel may free those
    }
    left &= ~lanes;
    if (!area) {
      left_out |= lanes;
      continue;
    }
    const unsigned space = 1U << static_cast<unsigned>(area->space);
    Access access{.pc = instruction.pc,
                  .site = instruction.site,
                  .use = request.use,
                  .lanes = lanes,
                  .pattern = &pattern,
                  .continued = (spaces_seen & space) != 0};
    spaces_seen |= space;
    perform(warp, access, *area, address, move);
  }
  return left_out;
}

// Each of the usual observers has a call of its own, which the host can then predict.
void tell(const std::vector<Observer*>& observers, const Warp& warp, const Access& access) {
  const std::size_t count = observers.size();
  observers[0]->access(warp, access);
  if (count > 1) observers[1]->access(warp, access);
  if (count > 2) observers[2]->access(warp, access);
  for (std::size_t at = 3; at < count; ++at) observers[at]->access(warp, access);
}

PerLane<std::byte*> reach(Warp& warp, const Request& request) {
  PerLane<std::byte*> places;
  places.fill(nowhere());
  carry_out(warp, request, [&](const Access& access) {
    for_lanes(access.lanes, [&](int lane) { places[lane] = access.place(lane); });
    return Mask{0};
  });
  return places;
}

void store(Warp& warp, const Request& request, const PerLane<Payload>& values) {
  carry_out(warp, request, [&](const Access& access) { return differing_lanes(access, values, true); });
}

void start_copies(Warp& warp, Request request, const PerLane<Payload>& values) {
  request.use.asynchronous = true;
  carry_out(warp, request, [&](const Access& access) {
    for (const int lane : EachLane{access.lanes}) {
      const Extent bytes{static_cast<std::uint32_t>(access.address(lane)), access.use.bytes};
      warp.pending_copies.push_back({lane, warp.closed_groups[lane], bytes, access.pc, values[lane]});
    }
    return differing_lanes(access, values, false);
  });
}

void complete_copies(Warp& warp, Mask lanes, std::uint32_t newest_groups, bool all) {
  std::erase_if(warp.pending_copies, [&](const PendingCopy& copy) {
    if (!has_lane(lanes, copy.lane) || (!all && warp.closed_groups[copy.lane] - copy.group <= newest_groups))
      return false;
    std::memcpy(warp.block().shared_memory() + copy.bytes.offset, copy.value.data(), copy.bytes.bytes);
    warp.synchronize(
        {.kind = Synchronization::Kind::copy_landed, .lanes = lane_bit(copy.lane), .bytes = copy.bytes, .pc = copy.pc});
    warp.block().note_change();
    return true;
  });
}

std::uint64_t apply_atomic(const Instruction& instruction, std::byte* place, Inputs inputs, bool& changed) {
  const auto apply = [&]<class Bits>(Bits old) {
    std::memcpy(&old, place, sizeof old);
    inputs.a = old;
    const auto result = static_cast<Bits>(instruction.scalar(instruction, inputs));
    std::memcpy(place, &result, sizeof result);
    changed = changed || result != old;
    return std::uint64_t{old};
  };
  const int bytes = instruction.type.bytes();
  if (bytes == 4) return apply(std::uint32_t{});
  return bytes == 8 ? apply(std::uint64_t{}) : apply(std::uint16_t{});
}

}  // namespace cudalab::sim
