#include "device/sim/exec/claims.hpp"

#include <atomic>
#include <cstring>

namespace cudalab::sim {
namespace {

// A block that uses more lines than this runs alone. Each takes about 370 bytes.
constexpr std::size_t most_lines = 1 << 17;
constexpr std::size_t few_lines = 256;

// All workers share two bytes for each line. The first says whether a copy of it has been saved, and the second has
// these bits.
enum Announced : std::uint8_t { visited = 1, altered = 2 };

std::atomic_ref<std::uint8_t> state_byte(const Region& region, std::int64_t index) {
  return std::atomic_ref(reinterpret_cast<std::uint8_t*>(region.line_states.get())[index]);
}
std::atomic_ref<std::uint8_t> is_saved(const Region& region, std::int64_t line) { return state_byte(region, 2 * line); }
std::atomic_ref<std::uint8_t> announced(const Region& region, std::int64_t line) {
  return state_byte(region, 2 * line + 1);
}

std::uint32_t* as_places(const Pages& pages) { return reinterpret_cast<std::uint32_t*>(pages.get()); }

}  // namespace

Claims::Line& Claims::line_at(Region& region, std::uint32_t* places, std::int64_t number) {
  if (places[number] != 0) return lines_[places[number] - 1];
  if (lines_.size() == most_lines) throw NeedsOrder();
  if (lines_.size() == few_lines) {  // rather than move them again and again
    lines_.reserve(most_lines / 4);
    copies_.reserve(most_lines / 4);
  }
  lines_.emplace_back(region, number);
  places[number] = static_cast<std::uint32_t>(lines_.size());
  return lines_.back();
}

const Claims::Line* Claims::find(const Region& region, std::int64_t number) const {
  if (!region.writable || region.number >= places_.size() || !places_[region.number]) return nullptr;
  const std::uint32_t place = as_places(places_[region.number])[number];
  return place != 0 ? &lines_[place - 1] : nullptr;
}

// Every worker sets the line's flag before it writes there. So a copy is good if the flag is still clear once it has
// been made, and the first to set the flag has a good one. A lock would have to wait for all of the worker's earlier
// stores.
void Claims::save(Line& line) {
  const Region& region = *line.region;
  const std::atomic_ref flag = is_saved(region, line.number);
  line.has_writes = true;
  if (flag.load(std::memory_order_acquire) == 0) {
    Copy& copy = copies_.emplace_back(static_cast<std::uint32_t>(&line - lines_.data()));
    const std::int64_t first = std::max(line.number * line_bytes, region.skew);
    const std::int64_t end = std::min((line.number + 1) * line_bytes, region.skew + region.bytes);
    if (end - first == line_bytes) {
      std::memcpy(copy.bytes.data(), region.data + (first - region.skew), line_bytes);
    } else {
      std::memcpy(&copy.bytes[first % line_bytes], region.data + (first - region.skew),
                  static_cast<std::size_t>(end - first));
    }
    std::atomic_thread_fence(std::memory_order_acquire);
    if (flag.load(std::memory_order_relaxed) != 0) copies_.pop_back();
    flag.store(1, std::memory_order_relaxed);
  }
  std::atomic_thread_fence(std::memory_order_release);
}

void Claims::claim(const Access& access, Use use) {
  Region& region = *access.region;
  if (region.number >= places_.size()) places_.resize(region.number + 1);
  Pages& pages = places_[region.number];
  if (!pages) pages = zeroed_pages(ceil_div(region.skew + region.bytes, line_bytes) * 4);
  std::uint32_t* const places = as_places(pages);

  const std::int64_t base = region.flag_index(access.base);
  access.pattern->for_each_span([&](std::int64_t offset, std::int64_t bytes) {
    ByteFlags::for_each_word({base + offset, bytes}, [&](std::uint64_t index, std::uint64_t chosen) {
      Line& line = line_at(region, places, static_cast<std::int64_t>(index / line_bytes));
      const std::uint64_t word = index / ByteFlags::word_flags % words;
      const std::uint64_t others =
          use == updated ? line.bytes[read][word] | line.bytes[written][word] : line.bytes[updated][word];
      if ((others & chosen) != 0) throw NeedsOrder();
      if (use == written && !line.has_writes) save(line);
      if (use == updated) line.has_updates = true;
      line.bytes[use][word] |= chosen;
    });
  });
}

bool Claims::wrote(const Region& region, std::int64_t index, int bytes) const {
  const Line* line = find(region, index / line_bytes);
  return line != nullptr &&
         (line->bytes[written][index / ByteFlags::word_flags % words] & ByteFlags::mask(index, bytes)) != 0;
}

void Claims::announce() {
  for (const Line& line : lines_) {
    const std::uint8_t own = visited | (line.has_writes || line.has_updates ? altered : 0);
    if (announced(*line.region, line.number).fetch_or(own, std::memory_order_relaxed) != 0)
      contested_.push_back(static_cast<std::uint32_t>(&line - lines_.data()));
  }
}

bool Claims::collide(std::span<Claims* const> all) {
  const auto spoils = [](const Line& one, const Line& other) {
    std::uint64_t overlap = 0;
    for (int word = 0; word < words; ++word) {
      const std::uint64_t used = other.bytes[read][word] | other.bytes[written][word];
      overlap |= (one.bytes[written][word] | one.bytes[updated][word]) & used;
    }
    return overlap != 0;
  };
  for (const Claims* own : all) {
    for (const std::uint32_t index : own->contested_) {
      const Line& line = own->lines_[index];
      if ((announced(*line.region, line.number).load() & altered) == 0) continue;
      for (const Claims* another : all) {
        const Line* same = another != own ? another->find(*line.region, line.number) : nullptr;
        if (same != nullptr && (spoils(line, *same) || spoils(*same, line))) return true;
      }
    }
  }
  return false;
}

// Only the bytes that were written go back, since the host may be using their neighbours.
void Claims::undo(std::span<Claims* const> all) {
  for (const Claims* own : all) {
    for (const Copy& copy : own->copies_) {
      const Line& line = own->lines_[copy.line];
      for (const Claims* writer : all) {
        const Line* same = writer->find(*line.region, line.number);
        for (int word = 0; same != nullptr && word < words; ++word) {
          for (std::uint64_t left = same->bytes[written][word]; left != 0; left &= left - 1) {
            const int at = word * ByteFlags::word_flags + std::countr_zero(left);
            line.region->data[line.number * line_bytes + at - line.region->skew] = copy.bytes[at];
          }
        }
      }
    }
  }
  for (Claims* claims : all) claims->forget();
}

void Claims::keep() {
  for (const Line& line : lines_) {
    if (!line.has_writes || (line.number + 1) * line_bytes <= line.region->written_until) continue;
    for (int word = 0; word < words; ++word) {
      const std::uint64_t chosen = line.bytes[written][word];
      if (chosen != 0)
        line.region->written.set_together(line.number * line_bytes + word * ByteFlags::word_flags, chosen);
    }
  }
  forget();
}

void Claims::forget() {
  for (const Line& line : lines_) {
    as_places(places_[line.region->number])[line.number] = 0;
    is_saved(*line.region, line.number).store(0, std::memory_order_relaxed);
    announced(*line.region, line.number).store(0, std::memory_order_relaxed);
  }
  lines_.clear();
  contested_.clear();
  copies_.clear();
}

}  // namespace cudalab::sim
