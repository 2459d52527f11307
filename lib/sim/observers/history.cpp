#include "sim/observers/history.hpp"

#include <algorithm>
#include <bit>

namespace cudalab::sim {
namespace {

void split_cells(std::vector<Stamp>& cells, int doublings) {
  std::vector<Stamp> finer(cells.size() << doublings);
  for (std::size_t cell = 0; cell < finer.size(); ++cell) finer[cell] = cells[cell >> doublings];
  cells = std::move(finer);
}

}  // namespace

void History::prepare(std::uint32_t bytes, std::vector<Stamp>& needed) {
  if (const int shift = std::countr_zero(bytes); shift < shift_) {
    for (std::vector<Stamp>* cells : {&writes_, &reads_, &other_reads_}) split_cells(*cells, shift_ - shift);
    shift_ = shift;
  }
  needed.resize(round_up(bytes_, 1 << widest_shift) >> shift_);
}

std::optional<Conflict> History::write(std::uint32_t offset, std::uint32_t bytes, const Stamp& stamp,
                                       const Ordering& ordering) {
  std::optional<Conflict> conflict;
  for (std::uint32_t cell = offset >> shift_; cell << shift_ < offset + bytes; ++cell) {
    Stamp& last = writes_[cell];
    const bool both_atomic = last.atomic != 0 && stamp.atomic != 0;
    if (!conflict && !both_atomic && !ordering.ordered(last, stamp.who)) conflict = {last, true};
    // A race with a read says more than one with a write, which may have stored the same value.
    for (const std::vector<Stamp>* reads : {&other_reads_, &reads_}) {
      if (!reads->empty() && !ordering.ordered((*reads)[cell], stamp.who)) conflict = {(*reads)[cell], false};
    }
    last = stamp;
  }
  return conflict;
}

void History::overwrite(std::uint32_t offset, std::uint32_t bytes, const Stamp& stamp) {
  std::fill_n(writes_.begin() + (offset >> shift_), bytes >> shift_, stamp);
}

bool History::written_since(std::uint32_t offset, std::uint32_t bytes, std::uint32_t time) const {
  if (writes_.empty()) return false;
  for (std::uint32_t cell = offset >> shift_; cell << shift_ < offset + bytes; ++cell) {
    if (writes_[cell].time >= time) return true;
  }
  return false;
}

std::int64_t History::memory_bytes() const {
  return static_cast<std::int64_t>((writes_.size() + reads_.size() + other_reads_.size()) * sizeof(Stamp));
}

}  // namespace cudalab::sim
