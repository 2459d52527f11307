#include "device/sim/memory/memory.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/interface/owners.hpp"

namespace cudalab::sim {
namespace {

// Device regions start in the middle of slots this wide, above anything that a host can map.
constexpr Address device_base = Address{1} << 58;
constexpr Address device_slot = Address{1} << 39;
constexpr Address host_margin = 256;  // an address this close to a region of the host's is taken to be meant for it
constexpr std::size_t freed_regions_remembered = 4096;

void copy_flags(ByteFlags& to, std::int64_t to_offset, const ByteFlags& from, ByteRange range) {
  const std::vector<ByteRange> set = from.runs(range, true);
  to.assign({to_offset, range.bytes}, false);
  for (const ByteRange& run : set) to.assign({run.offset - range.offset + to_offset, run.bytes}, true);
}

void mark_known(Region& region, Address start, std::int64_t bytes) {
  region.mark_written({region.flag_index(start), bytes}, true);
  if (region.has_unknown) region.unknown.assign({region.flag_index(start), bytes}, false);
  if (bytes == region.bytes) region.has_unknown = false;
}

std::byte* pointer_to(const Region* region, Address address) {
  return region != nullptr ? region->data + (address - region->address) : host_pointer<std::byte>(address);
}

}  // namespace

void Region::mark_written(ByteRange range, bool value) {
  written.assign(range, value);
  if (!value) written_until = std::min(written_until, range.offset);
  advance_written();
}

void Region::advance_written() {
  written_until = written.find(std::max(written_until, skew + usable.offset), skew + bytes, false);
}

Region& Memory::add(Address address, std::int64_t bytes, MemoryKind kind, std::byte* data) {
  const auto skew = static_cast<std::int64_t>(address % 64);
  auto region = std::make_unique<Region>(Region{.address = address,
                                                .bytes = bytes,
                                                .kind = kind,
                                                .data = data,
                                                .usable = {0, bytes},
                                                .skew = skew,
                                                .written = ByteFlags(skew + bytes),
                                                .unknown = ByteFlags(skew + bytes),
                                                .fresh = ByteFlags(skew + bytes),
                                                .line_states = zeroed_pages(2 * ceil_div(skew + bytes, line_bytes))});
  if (kind != MemoryKind::device) region->mark_written({skew, bytes}, true);
  return *(regions_[address] = std::move(region));
}

Region& Memory::allocate(std::int64_t bytes, MemoryKind kind) {
  if (bytes > std::min<std::int64_t>(free_bytes(), device_slot / 4)) {
    throw Skip(textf("it needs another {} of memory, and the simulator has {} free. Try a smaller size.",
                     bytes_text(bytes), bytes_text(free_bytes())),
               ExitCode::unavailable);
  }
  Pages pages = zeroed_pages(bytes, kind == MemoryKind::device ? Paging::dense : Paging::own);
  const Address address = kind == MemoryKind::device ? device_base + device_regions_++ * device_slot + device_slot / 2
                                                     : address_of(pages.get());
  Region& region = add(address, bytes, kind, pages.get());
  region.owned = std::move(pages);
  used_ += bytes;
  return region;
}

bool Memory::adopt(Address address, std::int64_t bytes) {
  const auto next = regions_.lower_bound(address);
  if (live(address) != nullptr || (next != regions_.end() && next->first < address + bytes)) return false;
  add(address, bytes, MemoryKind::pinned, host_pointer<std::byte>(address));
  return true;
}

void Memory::release(Address address) {
  const auto found = regions_.find(address);
  if (found == regions_.end() || found->second->freed) return;
  Region& region = *found->second;
  ++version;
  if (!region.owned) {
    regions_.erase(found);
    return;
  }
  used_ -= region.bytes;
  region.freed = true;
  for (ByteFlags* flags : {&region.written, &region.unknown, &region.fresh}) *flags = {};
  region.line_states.reset();
  discard(region.owned);
  if (region.kind == MemoryKind::device) region.owned.reset();

  recently_freed_.push_back(address);
  if (recently_freed_.size() > freed_regions_remembered && !region.in_heap) {  // a running kernel holds on to regions
    regions_.erase(recently_freed_.front());
    recently_freed_.pop_front();
  }
}

Region* Memory::near(Address address) const {
  const auto next = regions_.upper_bound(address);
  const Address margin = address >= device_base ? device_slot / 4 : host_margin;
  if (next != regions_.begin()) {
    Region& before = *std::prev(next)->second;
    if (address - before.address < before.bytes + margin) return &before;
  }
  return next != regions_.end() && next->first - address <= margin ? next->second.get() : nullptr;
}

Region* Memory::live(Address address) const {
  Region* region = near(address);
  return region != nullptr && !region->freed && (region->holds(address, 1) || address == region->address) ? region
                                                                                                          : nullptr;
}

std::vector<Region*> Memory::all_live() const {
  std::vector<Region*> all;
  for (const auto& [address, region] : regions_) {
    if (!region->freed) all.push_back(region.get());
  }
  return all;
}

// Null for the host's ordinary memory.
Region* Memory::checked(Address address, std::int64_t bytes) const {
  Region* region = near(address);
  if (region != nullptr && !region->freed && region->holds(address, bytes)) return region;
  const bool is_ours = address >= device_base || (region != nullptr && region->holds(address, 1));
  if (!is_ours) return nullptr;
  const bool starts_inside = region != nullptr && !region->freed && region->holds(address, 1);
  throw DeviceFault(textf(
      "a range of {} {}.", counted(bytes, "byte"),
      starts_inside ? "ends " + describe_place(address + bytes, region) : "starts " + describe_place(address, region)));
}

void Memory::copy(Address to, Address from, std::int64_t bytes) {
  if (bytes == 0) return;
  Region* target = checked(to, bytes);
  const Region* source = checked(from, bytes);
  std::memmove(pointer_to(target, to), pointer_to(source, from), static_cast<std::size_t>(bytes));
  if (target == nullptr) return;
  ++version;
  if (source == nullptr) {
    mark_known(*target, to, bytes);
    return;
  }

  const ByteRange range{source->flag_index(from), bytes};
  if (target->kind == MemoryKind::device) {
    copy_flags(target->written, target->flag_index(to), source->written, range);
    target->written_until = std::min(target->written_until, target->flag_index(to));
    target->advance_written();
  } else {
    target->mark_written({target->flag_index(to), bytes}, true);
  }
  if (source->has_unknown || target->has_unknown) {
    copy_flags(target->unknown, target->flag_index(to), source->unknown, range);
    target->has_unknown = true;
  }
}

void Memory::fill(Address to, std::byte value, std::int64_t bytes) {
  if (bytes == 0) return;
  Region* target = checked(to, bytes);
  if (target == nullptr) throw DeviceFault("the range to fill is not the device's memory.");
  // A timing loop may flush L2 with the same fill before each launch, which must not count as a change.
  if (target->kind == MemoryKind::device && last_fill_ == Fill{to, bytes, value, version}) return;
  last_fill_ = {to, bytes, value, ++version};
  std::memset(pointer_to(target, to), std::to_integer<int>(value), static_cast<std::size_t>(bytes));
  mark_known(*target, to, bytes);
}

std::string describe_place(Address address, const Region* region) {
  if (region == nullptr) {
    return address < device_slot / 1024 ? "at or near a null pointer"
                                        : "outside the device's memory: is it a host pointer?";
  }
  const auto offset = static_cast<std::int64_t>(address - region->address) - region->usable.offset;
  const std::string whole = textf("a {}-byte allocation", with_commas(region->usable.bytes));
  if (region->freed) return textf("in {} that has been freed", whole);
  if (offset < 0 || offset >= region->usable.bytes) return describe_overrun(offset, region->usable.bytes, whole);
  return textf("at byte {} of {}", with_commas(offset), whole);
}

std::string describe_overrun(std::int64_t offset, std::int64_t bytes, const std::string& array) {
  if (offset < 0) return textf("{} before the start of {}", counted(-offset, "byte"), array);
  if (offset <= bytes) return "just past the end of " + array;
  return textf("{} past the end of {}", counted(offset - bytes, "byte"), array);
}

}  // namespace cudalab::sim
