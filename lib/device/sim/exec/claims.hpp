// The bytes of writable memory that one worker has used while others ran beside it.
//
// Workers run their blocks at the same time and in place. If no worker wrote a byte that another used, the outcome is
// that of running the blocks in order. Otherwise their stores are undone, from a copy of each line that was saved
// before the first of them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "device/sim/exec/observer.hpp"

namespace cudalab::sim {

// Thrown by a worker that cannot go on beside others. Their blocks are undone, and run again in order.
struct NeedsOrder {};

class Claims {
 public:
  enum Use : std::uint8_t { read, written, updated };  // updated: by an atomic that is carried out later

  // Call before the bytes move.
  void claim(const Access& access, Use use);

  // Whether this worker has written any of the bytes of one lane's access.
  [[nodiscard]] bool wrote(const Region& region, std::int64_t index, int bytes) const;

  [[nodiscard]] std::size_t size() const { return lines_.size(); }

  // Tells the other workers which lines this one has used. Call when it has stopped.
  void announce();

  // Once all workers have stopped. Several may keep theirs at once.
  static bool collide(std::span<Claims* const> all);
  static void undo(std::span<Claims* const> all);
  void keep();

 private:
  static constexpr int words = line_bytes / ByteFlags::word_flags;

  struct Line {
    Line(Region& in, std::int64_t at) : region(&in), number(at) {}
    Region* region;
    std::int64_t number;
    std::array<std::array<std::uint64_t, words>, 3> bytes{};  // by use
    bool has_writes = false;
    bool has_updates = false;
  };
  struct Copy {
    Copy(std::uint32_t of) : line(of) {}  // leaves the bytes as they are
    std::array<std::byte, line_bytes> bytes;
    std::uint32_t line;
  };

  Line& line_at(Region& region, std::uint32_t* places, std::int64_t number);
  [[nodiscard]] const Line* find(const Region& region, std::int64_t number) const;
  void save(Line& line);
  void forget();

  std::vector<Line> lines_;
  std::vector<std::uint32_t> contested_;  // lines that another worker had announced first
  std::vector<Copy> copies_;
  std::vector<Pages> places_;  // by region and line, one more than its index in lines_
};

}  // namespace cudalab::sim
