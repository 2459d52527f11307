// The hottest code, compiled once for each width of vector. Highway picks the widest that the host has, at run time.
#pragma once

#include <cstddef>
#include <string_view>

#include "device/sim/exec/warp.hpp"

namespace cudalab::sim {

// The handler of an operation, named as in PTX without its type, such as "mad.lo". Null where there is none.
Handler find_integer_handler(std::string_view operation, Type type);

// These round as the host does at the time.
Handler find_floating_handler(std::string_view operation, Type type, bool flush_subnormals);

// In half and bfloat16, single or in pairs, rounding to the nearest. Conversions are to or from float.
Handler find_half_handler(std::string_view operation, Type type);
Handler find_half_conversion_handler(Type to, Type from);

// For a cvt or a setp that is otherwise decoded.
Handler find_conversion_handler(const Instruction& instruction, bool to_whole);
Handler find_comparison_handler(Type type, std::uint32_t accepted);

using Words = PerLane<std::uint32_t>;

struct VectorMoves {
  // Brings the pattern up to date. False when the addresses lie too far apart for one. `wide`: they have 64 bits.
  bool (*find_pattern)(Pattern& pattern, const Slot& addresses, bool wide, Mask lanes, int bytes);

  // A word for each lane, at its offset from `origin`. The memory must be padded.
  void (*load)(Words& to, const std::byte* origin, const Pattern& pattern);

  // Handlers for loads and stores of whole words, by whether the address has 64 bits. They do the usual case at once,
  // and leave any other to Instruction::general.
  std::array<Handler, 2> quick_load;
  std::array<Handler, 2> quick_store;
  std::array<Handler, 2> neighbouring_load;  // see Instruction::first_pattern

  void (*copy)(Words& to, const Words& from, Mask lanes);
  void (*fill)(Words& to, std::uint32_t value, Mask lanes);
  Mask (*true_lanes)(const Words& predicate);
};

const VectorMoves& vector_moves();

// A HandlerCall's site is the place of its handler among the inlined ones, or one of these after them. Guarded
// instructions have one more.
inline constexpr int open_call_sites = 16;

struct RunHandlers {
  RunAhead run_ahead;
  std::span<const Handler> inlined;
  int guarded_site;
};

const RunHandlers& run_handlers();

// For tests: kernels that are decoded from now on use vectors of at most that many bits.
void limit_vector_bits(int bits);

}  // namespace cudalab::sim
