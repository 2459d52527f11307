// Moves, selections, conversions of addresses, and the special registers.

#include <algorithm>

#include "device/sim/exec/block.hpp"
#include "device/sim/instructions/formats.hpp"
#include "device/sim/instructions/instructions.hpp"
#include "device/sim/instructions/lanewise.hpp"

namespace cudalab::sim {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

struct Reader {
  Block& block;
  const Warp& warp;
  int lane;

  [[nodiscard]] Shape place() const { return block.place(); }
};

struct Special {
  std::string_view name;
  Shape (*read)(const Reader&);
  bool by_lane = false;
};

Shape ones(const Reader& /*reader*/) { return {}; }
Shape ticks(const Reader& reader) { return {as_signed(reader.block.read_clock())}; }
Shape workspace(const Reader& reader) { return {as_signed(reader.block.grid().cooperative_workspace)}; }

Shape total_shared(const Reader& reader) {
  const GridState& grid = reader.block.grid();
  std::int64_t bytes = grid.dynamic_shared_bytes;
  for (const Extent& array : grid.kernel.shared_variables) bytes += array.offset > 0 ? array.bytes : 0;
  return {round_up(bytes, grid.spec.architecture < 80 ? 256 : 128)};  // the unit in which an SM hands it out
}

constexpr auto specials = std::to_array<Special>({
    {"%tid", nullptr},  // see read_thread_index
    {"%ntid", [](const Reader& r) { return r.block.grid().block; }},
    {"%ctaid", [](const Reader& r) { return r.place(); }},
    {"%nctaid", [](const Reader& r) { return r.block.grid().grid; }},
    {"%clusterid", [](const Reader& r) { return divided(r.place(), r.block.grid().cluster); }},
    {"%nclusterid", [](const Reader& r) { return divided(r.block.grid().grid, r.block.grid().cluster); }},
    {"%cluster_ctaid", [](const Reader& r) { return index_in(r.block.grid().cluster, r.block.rank()); }},
    {"%cluster_nctaid", [](const Reader& r) { return r.block.grid().cluster; }},
    {"%cluster_ctarank", [](const Reader& r) { return Shape{r.block.rank()}; }},
    {"%cluster_nctarank", [](const Reader& r) { return Shape{r.block.grid().cluster.volume()}; }},
    {"%is_explicit_cluster", [](const Reader& r) { return Shape{predicate(r.block.grid().explicit_cluster)}; }},
    {"%laneid", [](const Reader& r) { return Shape{r.lane}; }, true},
    {"%lanemask_eq", [](const Reader& r) { return Shape{lane_bit(r.lane)}; }, true},
    {"%lanemask_lt", [](const Reader& r) { return Shape{lane_bit(r.lane) - 1}; }, true},
    {"%lanemask_le", [](const Reader& r) { return Shape{2 * lane_bit(r.lane) - 1}; }, true},
    {"%lanemask_gt", [](const Reader& r) { return Shape{~(2 * lane_bit(r.lane) - 1)}; }, true},
    {"%lanemask_ge", [](const Reader& r) { return Shape{~(lane_bit(r.lane) - 1)}; }, true},
    {"%warpid", [](const Reader& r) { return Shape{r.warp.index()}; }},
    {"%nwarpid", [](const Reader& r) { return Shape{r.block.grid().spec.max_warps_per_sm()}; }},
    {"WARP_SZ", [](const Reader&) { return Shape{warp_size}; }},
    {"%smid", [](const Reader& r) { return Shape{r.block.number() % r.block.grid().spec.sm_count}; }},
    {"%nsmid", [](const Reader& r) { return Shape{r.block.grid().spec.sm_count}; }},
    {"%gridid", ones},
    {"%dynamic_smem_size", [](const Reader& r) { return Shape{r.block.grid().dynamic_shared_bytes}; }},
    {"%total_smem_size", total_shared},
    {"%clock", ticks},
    {"%clock_hi", [](const Reader& r) { return Shape{ticks(r).x >> 32}; }},
    {"%clock64", ticks},
    {"%globaltimer", ticks},
    {"%globaltimer_lo", ticks},
    {"%globaltimer_hi", [](const Reader& r) { return Shape{ticks(r).x >> 32}; }},
    // Cooperative groups find their workspace in these.
    {"%envreg1", [](const Reader& r) { return Shape{workspace(r).x >> 32}; }},
    {"%envreg2", workspace},
});

void read_special(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Special& special = specials.at(instruction.mode / 3);
  Slot& out = warp.out(instruction.out[0]);
  const auto read = [&](int lane) {
    const Shape all = special.read({warp.block(), warp, lane});
    return std::array{all.x, all.y, all.z}[instruction.mode % 3];
  };
  if (!special.by_lane) {
    fill_lanes(warp, instruction.out[0], read(0), lanes);
    return;
  }
  for (const int lane : EachLane{lanes}) out.set(lane, read(lane));
}

void read_thread_index(Warp& warp, const Instruction& instruction, Mask lanes) {
  if (instruction.out[0].wide) fill_lanes(warp, instruction.out[0], 0, lanes);
  warp.block().worker().moves.copy(warp.out(instruction.out[0]).low,
                                   warp.thread_index(static_cast<int>(instruction.mode % 3)), lanes);
}

void pack(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Type part = instruction.source_type;
  for (const int lane : EachLane{lanes}) {
    U64 whole = 0;
    for (std::size_t at = 0; at < instruction.in.size(); ++at) {
      whole |= extend(warp.in(instruction.in[at]).get(lane), part) << at * part.bits;
    }
    warp.out(instruction.out[0]).set(lane, whole);
  }
}

void unpack(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Type part = instruction.source_type;
  for (const int lane : EachLane{lanes}) {
    const U64 whole = warp.in(instruction.in[0]).get(lane);
    for (std::size_t at = 0; at < instruction.out.size(); ++at) {
      warp.out(instruction.out[at]).set(lane, extend(whole >> at * part.bits, part));
    }
  }
}

void decode_mov(InstructionReader& reader) {
  const Type type = reader.take_type();
  const std::vector<Operand> out = reader.outs(0);
  const std::vector<Operand> in = reader.ins(1, type);
  if (const std::size_t parts = std::max(in.size(), out.size()); parts > 1) {
    if (type.bytes() % parts != 0) throw Lacking();
    reader.emit(out.size() > 1 ? unpack : pack, out, in).source_type = {
        .bits = static_cast<std::uint8_t>(type.bits / parts)};
    return;
  }
  // A special register can be read straight into its destination.
  std::vector<Instruction>& code = reader.decoder().kernel().code;
  if (reader.operand(1).name.starts_with('%') && !code.empty() && code.back().in.empty() && code.back().out == in) {
    code.back().out = out;
    code.back().work = 2;
    return;
  }
  emit_vector(reader, "mov", type, out[0], in).algebra = Algebra::copy;
}

U64 window_of(Space space) {
  switch (space) {
    case Space::shared: return shared_window;
    case Space::local: return local_window;
    case Space::param: return param_window;
    default: return 0;
  }
}

void decode_cvta(InstructionReader& reader) {
  const bool to_space = reader.take("to");
  const U64 window = window_of(reader.take_space());
  if (reader.take_type().bytes() != 8) throw Lacking();
  const Operand address = reader.in(1, ptx::b64);
  emit_vector(reader, "add", ptx::b64, reader.out(0), {address, reader.constant(to_space ? -window : window)}).algebra =
      window != 0 && !to_space ? Algebra::on_chip : Algebra::add;
}

template <bool OfCluster>
void test_space(Warp& warp, const Instruction& instruction, Mask lanes) {
  const auto space = static_cast<Space>(instruction.mode);
  for (const int lane : EachLane{lanes}) {
    const U64 address = warp.in(instruction.in[0]).get(lane);
    bool within = address - window_of(space) < window_bytes;
    if (space == Space::shared && !OfCluster) {
      within = within && warp.block().locate(static_cast<U32>(address)).rank == warp.block().rank();
    } else if (window_of(space) == 0) {
      const Region* region = warp.block().grid().memory.live(address);
      const bool is_constant = region != nullptr && region->is_constant;
      within = address - shared_window >= function_window - shared_window && is_constant == (space == Space::constant);
    }
    warp.out(instruction.out[0]).low[lane] = predicate(within);
  }
}

void decode_isspacep(InstructionReader& reader) {
  const Operand address = reader.in(1, ptx::b64);
  const bool of_cluster = reader.take("shared::cluster");
  reader.emit(of_cluster ? test_space<true> : test_space<false>, {reader.out(0)}, {address}).mode =
      static_cast<U32>(of_cluster ? Space::shared : reader.take_space());
}

void decode_selp(InstructionReader& reader) {
  const Type type = reader.take_type();
  const std::vector<Operand> in{reader.in(1, type), reader.in(2, type), reader.in(3, ptx::pred)};
  emit_vector(reader, "selp", type, reader.out(0), in).algebra = Algebra::add;
}

// a where c is not negative, and otherwise b. `mode` is 1 where c is a float.
void decode_slct(InstructionReader& reader) {
  const auto choose = [](const Instruction& instruction, const Inputs& in) {
    const bool first = instruction.mode != 0 ? to_double(in.c, ptx::f32, instruction.flush_subnormals) >= 0
                                             : static_cast<std::int32_t>(in.c) >= 0;
    return first ? in.a : in.b;
  };
  const Type type = reader.take_type();
  const Type test = reader.take_type();
  const std::vector<Operand> in{reader.in(1, type), reader.in(2, type), reader.in(3, test)};
  Instruction& instruction = reader.emit(run_scalar, {reader.out(0)}, in);
  instruction.scalar = choose;
  instruction.type = type;
  instruction.source_type = ptx::b64;
  instruction.mode = test.is_float() ? 1 : 0;
  instruction.flush_subnormals = reader.take("ftz");
}

// Cooperative groups keep the barrier of a large tile in reserved shared memory. The assembler leaves the block's rank
// out of that address, so on a GPU all blocks of a cluster meet at the first one's. A kernel that is compiled with -G
// asks for the address whether it has such tiles or not, so their atomic is looked for too.
void check_large_tiles(Warp& warp, const Instruction& instruction, Mask lanes) {
  Block& block = warp.block();
  if (block.rank() == 0 || warp.index() > 0) return;
  const auto arrives = [](const Instruction& other) { return other.opcode.starts_with("atom.or.acq_rel.cta"); };
  if (std::ranges::none_of(warp.kernel().code, arrives)) return;
  block.report({HazardKind::no_progress, block.actor(warp.thread(first_lane(lanes)), instruction.site), [] {
                  return std::string(
                      "tiles of more than 32 threads can hang a GPU in a launch with clusters, because all blocks of a "
                      "cluster get the same barrier for them. Use tiles of up to 32 threads, or the whole block");
                }});
}

}  // namespace

void fill_lanes(Warp& warp, const Operand& out, std::uint64_t value, Mask lanes) {
  const VectorMoves& moves = warp.block().worker().moves;
  moves.fill(warp.out(out).low, static_cast<U32>(value), lanes);
  if (out.wide) moves.fill(warp.out(out).high, static_cast<U32>(value >> 32), lanes);
}

Operand emit_special_register(InstructionReader& reader, const std::string& name) {
  if (name == "%reserved_smem_offset_1") {
    reader.emit(check_large_tiles);
    return reader.constant(reader.decoder().reserve_shared());
  }
  const std::size_t dot = std::min(name.find('.'), name.size());
  const auto* special = std::ranges::find(specials, std::string_view(name).substr(0, dot), &Special::name);
  const std::size_t component = dot == name.size() ? 0 : std::string_view("xyz").find(name.back());
  if (special == specials.end() || component > 2) throw Lacking("the special register " + name);
  const Operand result = reader.decoder().temporary(true);
  Instruction& instruction = reader.emit(special->name == "%tid" ? read_thread_index : read_special, {result});
  instruction.mode = static_cast<U32>(3 * (special - specials.begin()) + component);
  instruction.pure = special->name == "%tid" || special->name == "%ntid" || special->name == "%nctaid";
  return result;
}

Operand emit_frame_address(InstructionReader& reader, Operand offset) {
  const auto add_base = [](Warp& warp, const Instruction& instruction, Mask lanes) {
    fill_lanes(warp, instruction.out[0], warp.frame().local_base + warp.in(instruction.in[0]).low[0], lanes);
  };
  const Operand result = reader.decoder().temporary(true);
  reader.emit(add_base, {result}, {offset});
  return result;
}

Operand emit_sum(InstructionReader& reader, Operand a, Operand b) {
  const Operand result = reader.decoder().temporary(a.wide);
  emit_vector(reader, "add", ptx::b64, result, {a, b}).algebra = Algebra::add;
  return result;
}

Operand emit_complement(InstructionReader& reader, Operand value) {
  const Operand result = reader.decoder().temporary(false);
  emit_vector(reader, "not", ptx::b32, result, {value});
  return result;
}

bool decode_move(InstructionReader& reader) {
  if (reader.name() == "mov") {
    decode_mov(reader);
  } else if (reader.name() == "cvta") {
    decode_cvta(reader);
  } else if (reader.name() == "isspacep") {
    decode_isspacep(reader);
  } else if (reader.name() == "selp") {
    decode_selp(reader);
  } else if (reader.name() == "slct") {
    decode_slct(reader);
  } else {
    return false;
  }
  return true;
}

}  // namespace cudalab::sim
