#include "experiments/occupancy/working.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "experiments/occupancy/gain.hpp"

namespace cudalab::occupancy {
namespace {

// The G80 gives out registers by the block, and every later chip by the warp.
bool allocates_by_block(const DeviceSpec& spec) { return spec.architecture < 20; }

std::string warps_taken(const BlockNeeds& needs) {
  const std::string warps = counted(ceil_div(needs.threads, warp_size), "warp");
  return textf("{} {} {}", counted(needs.threads, "thread"), needs.threads % warp_size == 0 ? "make" : "rounded up to",
               warps);
}

std::string registers_taken(const DeviceSpec& spec, const BlockNeeds& needs, const OccupancyWorking& working) {
  if (needs.registers == 0) return "none";
  const std::int64_t lanes = round_up(needs.threads, warp_size);
  const std::int64_t asked = lanes * needs.registers;
  const std::string allocated = with_commas(working.registers_allocated);
  if (working.registers_allocated <= asked) {
    return textf("{} per thread x {} lanes = {}", needs.registers, with_commas(lanes), with_commas(asked));
  }
  if (allocates_by_block(spec)) {
    return textf("{} per thread x {} lanes = {}, rounded up to {} (pairs of warps, in units of 256)", needs.registers,
                 with_commas(lanes), with_commas(asked), allocated);
  }
  return textf("{} per thread, rounded up to {}, x {} lanes = {}", needs.registers, working.registers_allocated / lanes,
               with_commas(lanes), allocated);
}

std::string shared_taken(const DeviceSpec& spec, const BlockNeeds& needs, const OccupancyWorking& working) {
  const std::int64_t reserved = spec.reserved_shared_bytes_per_block;
  const std::int64_t asked = needs.shared_bytes + reserved;
  std::string text = counted(needs.shared_bytes, "byte");
  if (reserved > 0) text += textf(" + {} for the system = {}", with_commas(reserved), with_commas(asked));
  if (working.shared_bytes_allocated > asked) text += ", rounded up to " + with_commas(working.shared_bytes_allocated);
  return text;
}

std::string quotient(std::int64_t available, std::int64_t each, std::int64_t blocks) {
  return textf("{} / {} = {}", with_commas(available), with_commas(each), counted(blocks, "block"));
}

std::string room_in_registers(const DeviceSpec& spec, const BlockNeeds& needs, const OccupancyWorking& working) {
  if (!working.blocks_by_registers) return "no limit";
  if (needs.registers > spec.max_registers_per_thread) {
    return textf("0 blocks: a thread may have {}", spec.max_registers_per_thread);
  }
  const int blocks = *working.blocks_by_registers;
  if (allocates_by_block(spec) || blocks == spec.registers_per_sm / working.registers_allocated) {
    return quotient(spec.registers_per_sm, working.registers_allocated, blocks);
  }
  // Each scheduler has a quarter of the registers to itself, and what is left of one quarter is no use to another.
  const std::int64_t warps = ceil_div(needs.threads, warp_size);
  const std::int64_t per_quarter = spec.registers_per_sm / 4 / (working.registers_allocated / warps);
  return textf("each quarter of {} holds {}, so {}", with_commas(spec.registers_per_sm), counted(per_quarter, "warp"),
               quotient(4 * per_quarter, warps, blocks));
}

Section room(const DeviceSpec& spec, const BlockNeeds& needs, const OccupancyWorking& working) {
  const auto line = [&](const char* limit, const char* label, const std::string& text) {
    const bool binds = std::ranges::count(working.occupancy.limited_by, std::string(limit)) > 0;
    return std::pair<std::string, std::string>(label, text + (binds ? "  <- the limit" : ""));
  };
  const std::string by_warps =
      working.blocks_by_warps == 0
          ? textf("0 blocks: a block may have {} threads, {} of them along z", with_commas(spec.max_threads_per_block),
                  spec.max_block.z)
          : quotient(spec.max_warps_per_sm(), ceil_div(needs.threads, warp_size), working.blocks_by_warps);
  const std::string by_shared =
      working.blocks_by_shared
          ? quotient(spec.shared_bytes_per_sm, working.shared_bytes_allocated, *working.blocks_by_shared)
          : "no limit";
  return {"What an SM has room for, rounded down",
          {line("warps", "warps", by_warps), line("registers", "registers", room_in_registers(spec, needs, working)),
           line("shared", "shared memory", by_shared),
           line("blocks", "block slots", counted(working.blocks_by_slots, "block"))}};
}

std::string outcome(const DeviceSpec& spec, const BlockNeeds& needs) {
  const Occupancy occupancy = work_out_occupancy(spec, needs).occupancy;
  return textf("{}, {} of {} warps, {:.3g}%", counted(occupancy.blocks_per_sm, "block"), occupancy.warps_per_sm,
               spec.max_warps_per_sm(), 100 * occupancy.fraction);
}

Section ways_to_gain(const DeviceSpec& spec, const BlockNeeds& needs, const OccupancyWorking& working) {
  Section section{"The smallest change that gains a block"};
  const Gain gain = find_gain(spec, needs);
  if (gain.registers || gain.shared_bytes) {
    std::vector<std::string> flags;
    if (gain.registers) flags.push_back(textf("--regs {}", *gain.registers));
    if (gain.shared_bytes) flags.push_back(textf("--smem {}", *gain.shared_bytes));
    const BlockNeeds leaner{needs.threads, gain.registers.value_or(needs.registers),
                            gain.shared_bytes.value_or(needs.shared_bytes)};
    section.lines.emplace_back(join(flags, " "), outcome(spec, leaner));
  }
  if (gain.threads) {
    section.lines.emplace_back(textf("--block {}", *gain.threads),
                               outcome(spec, {*gain.threads, needs.registers, needs.shared_bytes}));
  }
  if (!section.lines.empty()) return section;

  const bool slots_full = working.occupancy.blocks_per_sm == working.blocks_by_slots;
  section.lines.emplace_back("none", slots_full
                                         ? "every block slot is taken; only larger blocks would add warps"
                                         : "it takes a smaller block as well as fewer registers or less shared memory");
  return section;
}

}  // namespace

std::string why_none_fit(const DeviceSpec& spec, const BlockNeeds& needs) {
  const OccupancyWorking working = work_out_occupancy(spec, needs);
  std::vector<std::string> reasons;
  const auto over = [&](std::int64_t asked, const char* what, std::int64_t limit) {
    reasons.push_back(textf("{} {} are over the limit of {}", with_commas(asked), what, with_commas(limit)));
  };
  if (needs.threads > spec.max_threads_per_block) over(needs.threads, "threads per block", spec.max_threads_per_block);
  if (needs.depth > spec.max_block.z) over(needs.depth, "threads along z", spec.max_block.z);
  if (needs.registers > spec.max_registers_per_thread) {
    over(needs.registers, "registers per thread", spec.max_registers_per_thread);
  } else if (working.blocks_by_registers == 0) {
    // A block's warps are dealt to the four schedulers, so registers run out as if it had a multiple of four.
    const std::int64_t warps = ceil_div(needs.threads, warp_size);
    const std::int64_t as_if = allocates_by_block(spec) ? warps : round_up(warps, 4);
    over(working.registers_allocated / warps * as_if, "registers per block, after rounding,", spec.registers_per_block);
  }
  if (working.blocks_by_shared == 0)
    over(needs.shared_bytes, "bytes of shared memory", spec.shared_bytes_per_block_optin);
  return reasons.empty() ? "" : "no block fits: " + join_in_prose(reasons, "and") + ".";
}

std::vector<Section> show_working(const DeviceSpec& spec, const BlockNeeds& needs) {
  const OccupancyWorking working = work_out_occupancy(spec, needs);
  std::vector<Section> sections{{"What a block takes",
                                 {{"warps", warps_taken(needs)},
                                  {"registers", registers_taken(spec, needs, working)},
                                  {"shared memory", shared_taken(spec, needs, working)}}},
                                room(spec, needs, working)};
  if (working.occupancy.fraction < 1) sections.push_back(ways_to_gain(spec, needs, working));
  return sections;
}

}  // namespace cudalab::occupancy
