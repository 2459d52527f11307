#include "predict/sim/recorder.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "device/sim/exec/block.hpp"

namespace cudalab::predict {
namespace {

// A loop is taken to span from a backward branch's target to the last branch that goes there.
std::vector<int> loop_depths(const sim::DecodedKernel& kernel) {
  std::map<std::uint32_t, std::uint32_t> last_of_loop;
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    for (const std::uint32_t target : kernel.code[pc].targets) {
      if (target <= pc) last_of_loop[target] = pc;
    }
  }
  std::vector<int> depths(kernel.code.size());
  for (const auto& [first, last] : last_of_loop) {
    for (std::uint32_t pc = first; pc <= last; ++pc) ++depths[pc];
  }
  return depths;
}

std::vector<bool> unlisted_functions(const sim::DecodedKernel& kernel, const sass::Code& code) {
  std::set<int> lines;
  for (const sass::Instruction& instruction : code) lines.insert(instruction.ptx_line);
  lines.erase(0);
  std::vector<bool> unlisted(kernel.code.size());
  for (const sim::Routine& routine : kernel.routines) {
    const bool listed = std::any_of(kernel.code.begin() + routine.entry, kernel.code.begin() + routine.end,
                                    [&](const sim::Instruction& one) { return lines.contains(one.ptx_line); });
    std::fill(unlisted.begin() + routine.entry, unlisted.begin() + routine.end, !listed);
  }
  return unlisted;
}

TiedKernel tie(const sim::DecodedKernel& kernel, const sass::Code& code, const Rates& rates) {
  TiedKernel tied{.counted_before = {0}};
  std::vector<Statement> statements;
  const std::vector<int> depths = loop_depths(kernel);
  for (std::uint32_t pc = 0; pc < kernel.code.size(); ++pc) {
    const sim::Instruction& instruction = kernel.code[pc];
    const sim::Instruction* previous = pc > 0 ? &kernel.code[pc - 1] : nullptr;
    if (previous == nullptr || previous->counted || previous->ptx_line != instruction.ptx_line) {
      const bool follows =
          previous != nullptr && (previous->flow == sim::Flow::next || previous->flow == sim::Flow::barrier ||
                                  previous->flow == sim::Flow::collective);
      const sim::Site& site = kernel.sites[instruction.site];
      statements.push_back({instruction.opcode, instruction.ptx_line, site.file, site.line,
                            instruction.is_target || !follows, depths[pc]});
    }
    tied.statement_of.push_back(static_cast<std::uint32_t>(statements.size() - 1));
    tied.counted_before.push_back(tied.counted_before.back() + (instruction.counted ? 1 : 0));
  }
  tied.code = tie_code(std::move(statements), code, rates);

  tied.next_of_note.assign(kernel.code.size() + 1, UINT32_MAX);
  for (auto pc = static_cast<std::uint32_t>(kernel.code.size()); pc-- > 0;) {
    const Interest& interest = tied.code.interests[tied.statement_of[pc]];
    const bool begins = pc == 0 || tied.statement_of[pc - 1] != tied.statement_of[pc];
    tied.next_of_note[pc] = begins && (interest.landmark || interest.access) ? pc : tied.next_of_note[pc + 1];
  }
  tied.unlisted = unlisted_functions(kernel, code);
  return tied;
}

Space space_of(sim::Space space) {
  switch (space) {
    case sim::Space::shared: return Space::shared;
    case sim::Space::local: return Space::local;
    case sim::Space::constant:
    case sim::Space::param: return Space::constant;
    default: return Space::global;
  }
}

}  // namespace

sim::Events Recorder::events() const {
  const sim::Events always = sim::Event::blocks | sim::Event::instructions;
  return counts_only ? always : always | sim::Event::accesses;
}

void Recorder::block_started(const sim::Block& block) {
  const sim::DecodedKernel& kernel = block.warps().front().kernel();
  if (!tied_) tied_ = tie(kernel, code_, rates_);
  uses_heap_ = kernel.uses_heap;
  stack_bytes_ = kernel.routines.front().frame_bytes;
  blocks_.push_back({.index = block.number(), .warps = std::vector<std::vector<Step>>(block.warps().size())});
  open_stretches_.assign(block.warps().size(), {});
}

void Recorder::block_ended(const sim::Block& block, bool finished) {
  close_requests();
  blocks_.back().finished = finished;
  blocks_.back().waits = !finished && block.listens_to_grid() && block.work <= block.grid().block_budget;
  if (finished || counts_only) return;
  // The machine code is followed a whole basic block at a time, so a trace that was cut short must end where one does.
  for (std::size_t warp = 0; warp < open_stretches_.size(); ++warp) {
    const Stretch& open = open_stretches_[warp];
    if (open.first_step == 0) continue;
    blocks_.back().warps[warp].resize(open.first_step);
    blocks_.back().warp_instructions -= open.instructions;
  }
}

void Recorder::instructions(const sim::Warp& warp, std::uint32_t first, std::uint32_t end, sim::Mask lanes) {
  close_requests();
  BlockTrace& block = blocks_.back();
  const std::int64_t count = tied_->counted_before[end] - tied_->counted_before[first];
  block.warp_instructions += count;
  if (count > 0 && tied_->unlisted[first]) block.unlisted_instructions += count;
  if (counts_only) return;
  const bool begins = first == 0 || tied_->statement_of[first - 1] != tied_->statement_of[first];
  Stretch& open = open_stretches_[warp.index()];
  if (begins && tied_->code.statements[tied_->statement_of[first]].starts_block)
    open = {block.warps[warp.index()].size()};
  open.instructions += count;
  for (std::uint32_t pc = tied_->next_of_note[first]; pc < end; pc = tied_->next_of_note[pc + 1]) {
    block.warps[warp.index()].push_back({.statement = tied_->statement_of[pc], .lanes = lanes});
  }
}

void Recorder::access(const sim::Warp& warp, const sim::Access& access) {
  const std::uint32_t statement = tied_->statement_of[access.pc];
  const Interest& interest = tied_->code.interests[statement];
  // A fragment's spare registers are in the PTX alone.
  if (!interest.access || (interest.bytes == 0 && access.use.counted_bytes == 0)) return;
  const Space space = space_of(access.space);
  Request& request = open_.at(space == Space::shared ? 0 : 1);
  if (statement != open_statement_ || warp.index() != open_warp_) close_requests();
  if ((request.lanes & access.lanes) != 0 || request.space != space) close(request);
  open_statement_ = statement;
  open_warp_ = warp.index();

  request.space = space;
  request.lanes |= access.lanes;
  request.bytes = std::max<int>(interest.bytes != 0 ? interest.bytes : access.use.bytes, 1);
  request.takes_turns = interest.role == Role::atomic && !interest.merges_lanes;
  request.polls = access.use.polls;
  request.is_load = interest.role == Role::load && access.use.pairs_lanes;
  for (const int lane : sim::EachLane{access.lanes}) request.addresses[lane] = access.address(lane);

  if (space == Space::global && access.region != nullptr && access.region != last_region_) {
    const sim::Region& region = *(last_region_ = access.region);
    arrays_[region.address] = {region.address, region.bytes, region.kind == MemoryKind::pinned};
    managed_ = managed_ || region.kind == MemoryKind::managed;
  }
}

void Recorder::close_requests() {
  for (Request& request : open_) close(request);
}

void Recorder::close(Request& request) {
  if (request.lanes == 0) return;
  const std::uint64_t first_line =
      request.space == Space::local ? 0 : request.addresses.at(std::countr_zero(request.lanes)) / line_bytes;
  // Far from zero, so that lanes below the first one keep their order.
  constexpr std::uint64_t middle_line = std::uint64_t{1} << 47U;
  const std::uint64_t shift = request.space == Space::local ? 0 : middle_line - first_line;
  for (unsigned lane = 0; lane < warp_size; ++lane) {
    request.addresses[lane] = (request.lanes >> lane & 1U) != 0 ? request.addresses[lane] + shift * line_bytes : 0;
  }
  Known& known = known_[open_statement_].at(request.space == Space::shared ? 0 : 1);
  if (known.request != request) known = {request, shape_of(request)};
  add_to_step(known.shape, shift);
  request.lanes = 0;
}

void Recorder::add_to_step(const RequestShape& shape, std::uint64_t shift) {
  BlockTrace& block = blocks_.back();
  std::vector<Step>& steps = block.warps[open_warp_];
  const auto step =
      std::find_if(steps.rbegin(), steps.rend(), [&](const Step& one) { return one.statement == open_statement_; });
  if (step == steps.rend()) return;
  if (step->access < 0 || step->access + 1 != std::ssize(block.accesses)) {
    step->access = static_cast<std::int32_t>(block.accesses.size());
    block.accesses.push_back(
        {.first_line = static_cast<std::uint32_t>(block.lines.size()), .space = shape.access.space});
  }
  Access& access = block.accesses.back();
  if (!shape.lines.empty()) access.space = shape.access.space;
  access.used_bytes += shape.access.used_bytes;
  access.passes += shape.access.passes;
  access.extra_passes += shape.access.extra_passes;
  access.l1_passes += shape.access.l1_passes;
  access.polls = shape.access.polls;
  access.scattered = access.scattered || shape.access.scattered;
  const std::ptrdiff_t earlier = access.line_count;
  for (LineUse use : shape.lines) {
    use.line -= shift;
    const auto first = block.lines.begin() + access.first_line;
    const auto same = std::find_if(first, first + earlier, [&](LineUse other) { return other.line == use.line; });
    if (same != first + earlier) {
      same->sectors |= use.sectors;
    } else {
      block.lines.push_back(use);
      ++access.line_count;
    }
  }
}

std::vector<BlockTrace> Recorder::take_blocks() { return std::exchange(blocks_, {}); }

std::vector<Array> Recorder::arrays() const {
  std::vector<Array> all;
  all.reserve(arrays_.size());
  for (const auto& [address, array] : arrays_) all.push_back(array);
  return all;
}

}  // namespace cudalab::predict
