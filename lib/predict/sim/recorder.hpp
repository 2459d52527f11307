// The observer that turns what the simulator does into a Trace.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "device/sim/exec/observer.hpp"
#include "predict/code/kernel_code.hpp"
#include "predict/sim/requests.hpp"

namespace cudalab::predict {

// A kernel as the simulator decoded it, tied to its machine code.
struct TiedKernel {
  KernelCode code;
  std::vector<std::uint32_t> statement_of;    // each of the simulator's instructions
  std::vector<std::uint32_t> next_of_note;    // from each: the first that begins a statement which traces must have
  std::vector<std::uint32_t> counted_before;  // each: how many statements end before it
  std::vector<bool> unlisted;                 // each: whether its function has none of the machine code
};

class Recorder final : public sim::Observer {
 public:
  // `tied` is filled in when the first block starts, unless it is already.
  Recorder(std::optional<TiedKernel>& tied, const sass::Code& code, const Rates& rates)
      : tied_(tied), code_(code), rates_(rates) {}

  [[nodiscard]] sim::Events events() const override;
  void block_started(const sim::Block& block) override;
  void block_ended(const sim::Block& block, bool finished) override;
  void instructions(const sim::Warp& warp, std::uint32_t first, std::uint32_t end, sim::Mask lanes) override;
  void access(const sim::Warp& warp, const sim::Access& access) override;

  // The blocks since the last call.
  std::vector<BlockTrace> take_blocks();

  [[nodiscard]] std::vector<Array> arrays() const;
  [[nodiscard]] bool saw_managed_memory() const { return managed_; }
  [[nodiscard]] bool takes_tickets() const { return tied_ && tied_->code.takes_tickets; }
  [[nodiscard]] bool uses_heap() const { return uses_heap_; }
  [[nodiscard]] double stack_bytes() const { return stack_bytes_; }

  bool counts_only = false;  // it then keeps no steps

 private:
  // What a warp has done since it last entered a basic block.
  struct Stretch {
    std::size_t first_step = 0;
    std::int64_t instructions = 0;
  };

  // A statement's last request, moved to the start of memory. Its next is nearly always the same.
  struct Known {
    Request request;
    RequestShape shape;
  };

  void close_requests();
  void close(Request& request);
  void add_to_step(const RequestShape& shape, std::uint64_t shift);

  std::optional<TiedKernel>& tied_;
  const sass::Code& code_;
  const Rates& rates_;
  std::vector<BlockTrace> blocks_;
  std::vector<Stretch> open_stretches_;  // of the last block's warps
  std::map<std::uint64_t, Array> arrays_;
  const sim::Region* last_region_ = nullptr;
  bool managed_ = false;
  bool uses_heap_ = false;
  double stack_bytes_ = 0;

  // The simulator may tell of one request in parts. A copy has two at once: in shared memory, and elsewhere.
  std::array<Request, 2> open_;
  int open_warp_ = 0;
  std::uint32_t open_statement_ = 0;
  std::map<std::uint32_t, std::array<Known, 2>> known_;
};

}  // namespace cudalab::predict
