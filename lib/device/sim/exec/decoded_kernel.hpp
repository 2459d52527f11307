// A kernel and the functions that it calls, decoded once and ready to run.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "compile/ptx/syntax.hpp"
#include "device/sim/exec/fragment.hpp"
#include "device/sim/exec/lanes.hpp"

namespace cudalab::sim {

using ptx::Space;
using ptx::Type;

class Warp;
struct Instruction;

// A generic address is a global one unless it lies in one of these windows, which are far from any host pointer.
inline constexpr std::uint64_t window_bytes = std::uint64_t{1} << 32;
inline constexpr std::uint64_t shared_window = std::uint64_t{1} << 49;
inline constexpr std::uint64_t local_window = shared_window + 2 * window_bytes;
inline constexpr std::uint64_t param_window = shared_window + 4 * window_bytes;
inline constexpr std::uint64_t function_window = shared_window + 6 * window_bytes;

// mapa puts one more than a block's rank above this many bits of an address in shared memory.
inline constexpr int shared_address_bits = 24;

// A place in the shared memory of one of a cluster's blocks.
struct SharedPlace {
  int rank = 0;
  std::uint32_t offset = 0;
};

struct Operand {
  enum Bank : std::uint8_t { reg, constant };
  std::uint32_t index = 0;
  Bank bank = constant;
  bool wide = false;  // a register of 64 bits, or an address that is a constant

  [[nodiscard]] bool is_register() const { return bank == reg; }
  bool operator==(const Operand&) const = default;
};

// One lane's inputs, for an operation that is too rare to deserve a vectorised handler.
struct Inputs {
  std::uint64_t a = 0;
  std::uint64_t b = 0;
  std::uint64_t c = 0;
  std::uint64_t d = 0;
};

using Handler = void (*)(Warp& warp, const Instruction& instruction, Mask lanes);
using ScalarFunction = std::uint64_t (*)(const Instruction& instruction, const Inputs& inputs);

// Where the lanes go afterwards.
enum class Flow : std::uint8_t { next, branch, jump_table, call, ret, exit, barrier, collective, wait };

// What keeps some lanes waiting. The gravest one in a cluster is reported.
struct Obstacle {
  std::string text;
  int gravity = 0;
};

// The condition on which an instruction of Flow::wait runs.
struct Wait {
  bool (*is_over)(Warp& warp, const Instruction& instruction, Mask lanes) = nullptr;
  Obstacle (*obstacle)(Warp& warp, const Instruction& instruction, Mask lanes) = nullptr;
  bool times_out = false;  // it runs anyway when nothing else can happen
};

enum class Rounding : std::uint8_t { nearest, zero, down, up, nearest_away };

// As much of an operation as the analyses of addresses need.
enum class Algebra : std::uint8_t {
  other,
  copy,
  add,  // or anything else that keeps the zero bits that its inputs end with
  multiply,
  multiply_add,
  shift_left,
  bit_and,
  on_chip,  // makes an address in shared or local memory
};

// The kind of unit that a GPU would run an instruction on.
enum class Unit : std::uint8_t { integer, fp32, fp64, special, conversion, tensor, memory, shuffle, control };

struct Extent {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;

  [[nodiscard]] std::uint32_t end() const { return offset + bytes; }
};

enum class Effect : std::uint8_t { none, load, store, update };
enum class Strength : std::uint8_t { plain, is_volatile, relaxed, ordered };  // ordered: acquire, release or both

// Whose code a statement is. CUB stands for Thrust too.
enum class Author : std::uint8_t { user, cub_called_by_user, cub };

struct MemoryUse {
  Effect effect = Effect::none;
  Space space = Space::generic;
  Strength strength = Strength::plain;
  std::uint8_t bytes = 0;          // for each lane
  std::uint8_t counted_bytes = 0;  // as the assembler would issue it: more after merging, or 0 when merged away
  bool swaps = false;              // an exchange or a compare-and-swap, as locks are made of
  bool polls = false;              // what it reads decides whether a loop goes round again
  bool wide_address = true;
  bool result_used = true;
  bool pairs_lanes = true;       // see wavefronts_of
  bool asynchronous = false;     // a store that lands when it is awaited
  bool block_scope = false;      // atomic or ordered only among the threads of one block
  bool precedes_atomic = false;  // a plain load of an address that the thread goes on to update atomically
  bool peeks = false;            // such a load that only guards or feeds that atomic
  bool in_update = false;        // the load or the store of a plain `x += y`, or of `if (x < y) x = y`
  bool on_mbarrier = false;      // any use of one but its initialisation
  bool passes_argument = false;  // in local memory here, and in a register on a GPU
  std::uint64_t offset = 0;
  Extent array;  // the kernel's local array that it is meant for; empty where the text does not show one

  [[nodiscard]] bool reads() const { return effect == Effect::load || effect == Effect::update; }
  [[nodiscard]] bool writes() const { return effect == Effect::store || effect == Effect::update; }
};

// An operand as the hottest handlers take it: the offset of its slot in its bank.
struct SlotOffset {
  std::uint32_t bytes = 0;
  Operand::Bank bank = Operand::constant;
};

struct Instruction {
  Handler run = nullptr;
  std::array<SlotOffset, 3> first_in{};  // these two repeat the start of `in` and `out`, which saves a load for each
  SlotOffset first_out;
  std::vector<Operand> out;
  std::vector<Operand> in;
  std::optional<Operand> guard;
  bool guard_negated = false;
  bool pure = false;       // it only works out a value from its inputs, the thread's index and the launch
  bool invariant = false;  // and that value is the same in every block, so each warp works it out once
  Flow flow = Flow::next;
  bool counted = false;   // true for one of the instructions that a statement becomes
  std::uint8_t work = 1;  // what it takes from a budget: about its cost beside an addition's
  std::uint32_t site = 0;
  std::uint32_t pc = 0;  // its place in DecodedKernel::code

  // The straight run that starts here ends after a change of flow, or before the target of a branch.
  std::uint32_t run_end = 0;
  std::uint32_t run_work = 0;
  std::uint32_t straight_run = 0;  // in DecodedKernel::runs

  std::vector<std::uint32_t> targets;  // of a branch, in DecodedKernel::code
  std::uint32_t call = 0;              // in DecodedKernel::calls

  // Of a warp's paths, the one with the lowest rank runs first. See decode/ranks.hpp.
  std::uint32_t rank = 0;
  std::uint32_t rank_on_return = 0;  // of a loop's first instruction, for the lanes that come round to it again
  bool is_target = false;

  ScalarFunction scalar = nullptr;
  Handler general = nullptr;    // what `run` falls back on, where that is a shortcut for the usual case
  Handler unrounded = nullptr;  // what `run` calls once the host rounds as the instruction asks
  Type type;
  Type source_type;
  Rounding rounding = Rounding::nearest;
  bool flush_subnormals = false;
  bool saturate = false;
  std::uint32_t mode = 0;     // the handler's own
  MemoryUse memory;           // the address is in[0]
  std::uint32_t pattern = 0;  // of its addresses, among a Worker's

  // Loads that follow each other, from one register at different offsets, are checked together by the first.
  std::uint32_t first_pattern = 0;
  std::int32_t distance = 0;  // from the first's address
  Extent neighbours;          // of the first: from how far below its own offset, and over how many bytes

  Algebra algebra = Algebra::other;
  bool in_loop = false;
  bool is_fence = false;
  bool aligned = false;  // a barrier that all threads must reach at the same instruction
  const Wait* wait = nullptr;

  // Of the statement.
  std::string opcode;
  Unit unit = Unit::control;
  Author author = Author::user;
  int ptx_line = 0;
};

inline std::uint32_t rank_after(const Instruction& last, const Instruction& next) {
  return last.flow != Flow::branch || next.rank > last.rank ? next.rank : next.rank_on_return;
}

// An instruction that a straight run has to carry out each time, and the place from which it is called.
struct HandlerCall {
  const Instruction* instruction = nullptr;
  int site = 0;
};

// A straight run, as a warp takes it when nobody follows it step by step. See vector/runs.cpp.
struct StraightRun {
  struct Way {
    const StraightRun* to = nullptr;  // null unless the run ends with a plain branch, or with no change of flow
    std::uint32_t rank = 0;
  };

  std::span<const HandlerCall> calls;  // but not of an instruction that changes the flow
  const Instruction* last = nullptr;
  std::uint32_t work = 0;
  std::array<Way, 2> ways{};  // for lanes whose guard is false, and true
};

// A line of the user's source.
struct Site {
  std::string file;
  int line = 0;
  bool operator==(const Site&) const = default;
};

// Arguments and results pass through local memory, as do a function's arrays.
struct Signature {
  std::vector<Extent> results;
  std::vector<Extent> parameters;
};

struct Routine {
  std::uint64_t address = 0;
  std::uint32_t entry = 0;
  std::uint32_t end = 0;
  std::uint32_t slots = 0;
  std::uint32_t zeroed_slots = 0;  // the first ones; the others are written before they are read
  std::uint32_t frame_bytes = 0;
  Signature signature;  // a kernel's parameters lie in parameter space
};

// What the kernel's stores can be aimed at, as far as its text shows.
struct StoreTargets {
  bool anything = false;
  std::vector<std::uint32_t> parameter_offsets;
  std::vector<std::uint64_t> addresses;
};

struct DecodedKernel {
  DecodedKernel() = default;
  DecodedKernel(DecodedKernel&&) = default;  // a copy's runs would point into the original
  DecodedKernel& operator=(DecodedKernel&&) = default;

  std::vector<Instruction> code;
  std::vector<StraightRun> runs;
  std::vector<HandlerCall> handler_calls;
  std::vector<std::uint32_t> invariants;  // in `code`, each after those whose results it takes
  std::vector<Routine> routines;          // the kernel is the first
  std::vector<Signature> calls;
  std::vector<Fragment> fragments;  // of the matrix instructions, whose `mode` is an index
  std::vector<Slot> constants;
  std::vector<Site> sites;
  std::uint32_t parameter_bytes = 0;

  std::vector<Extent> shared_variables;  // in order, with a gap after each
  std::uint32_t dynamic_shared_offset = 0;

  // See grid/unoptimised.hpp. The kernel that runs points to its other build, and that has the variables.
  const DecodedKernel* unoptimised = nullptr;
  std::string why_no_unoptimised;
  std::vector<Extent> removed_shared;

  StoreTargets store_targets;
  std::vector<std::uint32_t> steering_slots;  // hold all that decides where the kernel's branches go
  bool memory_steers = false;                 // and so may what it loads
  bool data_chooses_accesses = false;         // what it loads may decide a branch or an address
  bool uses_heap = false;
  bool has_fences = false;
  bool cub_looks_back = false;  // a kernel of CUB's in which blocks wait for those before them
  bool has_pipelines = false;   // it has bulk copies or wgmma, or deals with other blocks of its cluster
  bool has_wgmma = false;
  bool needs_clusters = false;
  std::optional<Shape> cluster;
  std::uint32_t patterns = 0;
  std::vector<std::string> lacks;  // why each instruction that cannot run cannot
};

}  // namespace cudalab::sim
