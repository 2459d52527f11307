// The seam between running a kernel and watching it. The executor only executes, and tells observers what it did, a
// whole warp at a time. An event that no observer wants costs one test of an empty list.
#pragma once

#include <array>
#include <bit>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/sim/exec/decoded_kernel.hpp"
#include "device/sim/exec/pattern.hpp"
#include "device/sim/memory/memory.hpp"
#include "report/model/observation.hpp"

namespace cudalab::sim {

class Block;

// The lanes of one request whose bytes lie in one array, all of them aligned and within bounds.
struct Access {
  std::uint32_t pc = 0;
  std::uint32_t site = 0;
  const MemoryUse& use;
  Space space = Space::global;  // never generic
  Mask lanes = 0;
  const Pattern* pattern = nullptr;
  std::uint64_t base = 0;       // the first lane's address in its space
  Region* region = nullptr;     // in global and constant memory
  std::byte* origin = nullptr;  // where `base` lies in the host's memory
  std::int64_t lane_pitch = 0;  // in local memory, where each lane has its own bytes
  bool padded = true;           // a vector may read past the last lane's bytes
  bool continued = false;       // an earlier Access has told of other lanes of this request, in the same space
  Mask changed = 0;             // the lanes that left their bytes different
  std::int8_t rank = -1;        // of the block whose shared memory it is, where the address names one

  [[nodiscard]] std::uint64_t address(int lane) const { return base + pattern->offsets[lane]; }
  [[nodiscard]] std::byte* place(int lane) const { return origin + pattern->offsets[lane] + lane * lane_pitch; }
};

// Who is at fault.
struct Actor {
  std::int64_t block = 0;
  int thread = 0;
  std::uint32_t site = 0;
  bool tainted = false;   // the block has read something that depends on blocks that were not simulated
  std::int64_t work = 0;  // that the block has done, which tells the time
};

struct Fault {
  HazardKind kind = HazardKind::race;
  Actor actor;
  std::function<std::string()> detail;  // called only for the occurrence that is described
  std::optional<std::uint32_t> other_site;
  int gravity = 0;                             // the first of the gravest occurrences is described
  std::optional<std::uint32_t> shared_offset;  // within the shared variable that it is about
};

// Some threads of a warp do something that orders accesses, or ends an asynchronous one.
struct Synchronization {
  // copy_engine comes before and after a bulk copy's accesses to global memory, in which it borrows all the lanes.
  enum class Kind : std::uint8_t { warp, fence, block_fence, arrival, copy_landed, copy_engine };
  Kind kind = Kind::warp;
  Mask lanes = 0;
  int barrier = 0;       // of an arrival
  Extent bytes;          // of a copy, in shared memory
  std::uint32_t pc = 0;  // that started the copy
};

// A step of an mbarrier, of the cluster's barrier, or of work that goes on in the background.
struct Signal {
  enum class Kind : std::uint8_t {
    mbarrier_arrival,  // of threads or of bytes
    mbarrier_phase,    // has ended
    mbarrier_pass,
    cluster_arrival,
    cluster_phase,
    cluster_pass,
    proxy_fence,
    copies_committed,
    copies_awaited,
    products_awaited,
  };
  Kind kind = Kind::proxy_fence;
  Mask lanes = 0;
  SharedPlace mbarrier;
  std::uint32_t open_groups = 0;  // how many of the latest are not awaited
};

// The copy engine and the tensor cores use shared memory in aligned chunks of this size.
inline constexpr std::uint32_t chunk_bytes = 16;

// Their use of it. The bytes move at once here, but on a GPU at any time until the work is awaited.
struct BackgroundAccess {
  enum class Kind : std::uint8_t { copy_in, copy_out, copy_across, product };  // all but the first read
  Kind kind = Kind::copy_in;
  std::uint32_t pc = 0;
  int lane = 0;
  int rank = 0;
  std::span<const std::uint32_t> chunks;  // by their offsets
  SharedPlace mbarrier;                   // that tells when a copy in or across is done
};

enum class Event : std::uint8_t {
  blocks = 1,
  instructions = 2,  // and branches
  accesses = 4,
  barriers = 8,  // other synchronisation, and work in the background
  steps = 16,
  output = 32,  // faults and printed text
};
using Events = Event;

constexpr Event operator|(Event a, Event b) {
  return static_cast<Event>(static_cast<unsigned>(a) | static_cast<unsigned>(b));
}

class Observer {
 public:
  virtual ~Observer() = default;

  // The events that it wants.
  [[nodiscard]] virtual Events events() const = 0;

  virtual void block_started(const Block& /*block*/) {}
  virtual void block_ended(const Block& /*block*/, bool /*finished*/) {}

  // The lanes are about to run [first, end) of the kernel's code. Guards may leave some of them out.
  virtual void instructions(const Warp& /*warp*/, std::uint32_t /*first*/, std::uint32_t /*end*/, Mask /*lanes*/) {}
  virtual void branch(const Instruction& /*instruction*/, bool /*diverged*/) {}

  // After the bytes have moved, and before those stored count as written.
  virtual void access(const Warp& /*warp*/, const Access& /*access*/) {}

  // A barrier lets its warps go, of which bit n is warp n. Those that only arrived did not wait for it.
  virtual void barrier(const Block& /*block*/, int /*number*/, Mask /*arrived_warps*/, Mask /*waiting_warps*/) {}
  virtual void synchronization(const Warp& /*warp*/, const Synchronization& /*what*/) {}
  virtual void signal(const Warp& /*warp*/, const Signal& /*signal*/) {}
  virtual void background_access(const Warp& /*warp*/, const BackgroundAccess& /*access*/) {}

  // Around each instruction of a warp that is followed step by step. That starts when a shuffle reads from an absent
  // lane, or with the block if an observer asks. `lanes` are those whose guard holds, of all that are `present`.
  [[nodiscard]] virtual bool follows(const Warp& /*warp*/) const { return false; }
  virtual void before_step(const Warp& /*warp*/, const Instruction& /*instruction*/, Mask /*present*/, Mask /*lanes*/) {
  }
  virtual void after_step(const Warp& /*warp*/, const Instruction& /*instruction*/, Mask /*lanes*/) {}

  virtual void fault(const Fault& /*fault*/) {}
  virtual void printed(std::int64_t /*block*/, const std::string& /*text*/) {}
};

// Those that watch one block: for (Observer* observer : observers.of(Event::accesses)) ...
class Observers {
 public:
  void attach(Observer& observer) {
    for (const int bit : EachLane{static_cast<Mask>(observer.events())}) lists_.at(bit).push_back(&observer);
  }
  [[nodiscard]] const std::vector<Observer*>& of(Event event) const {
    return lists_[std::countr_zero(static_cast<unsigned>(event))];
  }

 private:
  std::array<std::vector<Observer*>, 6> lists_;
};

}  // namespace cudalab::sim
