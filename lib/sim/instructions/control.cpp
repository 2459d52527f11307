// Branches, calls, traps and barriers. Warp and Block carry them out.

#include "core/text.hpp"
#include "sim/exec/block.hpp"
#include "sim/instructions/instructions.hpp"
#include "sim/simulator.hpp"

namespace cudalab::sim {
namespace {

using Kind = ptx::Operand::Form;

std::uint32_t statement_of(const ptx::Operand& label) {
  if (label.form != Kind::label) throw Lacking();
  return static_cast<std::uint32_t>(label.index);
}

void decode_jump_table(Form& form) {
  form.require({"idx"});
  std::vector<std::uint32_t> targets;
  for (const ptx::Operand& label : form.operand(1).items) targets.push_back(statement_of(label));
  if (targets.empty()) throw Lacking();
  Instruction& instruction = form.emit(nullptr, {}, {form.in(0, ptx::u32)});
  instruction.flow = Flow::jump_table;
  instruction.targets = std::move(targets);
}

std::vector<Extent> extents_of(Form& form, const ptx::Operand& list) {
  std::vector<Extent> extents;
  for (const ptx::Operand& item : list.items) {
    if (item.form != Kind::variable) throw Lacking();
    const Decoder::Placed placed = form.decoder().place(item);
    if (placed.space != Space::local) throw Lacking();
    extents.push_back(placed.extent);
  }
  return extents;
}

// call (results), function, (arguments), prototype
void decode_call(Form& form) {
  Decoder& decoder = form.decoder();
  const std::size_t callee = form.operand(0).form == Kind::list ? 1 : 0;
  Signature signature;
  if (callee == 1) signature.results = extents_of(form, form.operand(0));
  if (form.count() > callee + 1) signature.parameters = extents_of(form, form.operand(callee + 1));

  Handler builtin = nullptr;
  const std::string& name = form.operand(callee).name;
  const ptx::Function* function = decoder.image().find_function(name);
  if (form.operand(callee).form == Kind::reg) {
    decoder.need_all_functions();
  } else if (function != nullptr && function->is_defined && !function->is_kernel) {
    decoder.need(*function);
  } else if (builtin = find_builtin(name); builtin == nullptr) {
    throw Lacking("the function " + name);
  }

  Program& program = decoder.program();
  program.uses_heap = program.uses_heap || name == "malloc" || name == "free";
  Instruction& instruction = form.emit(builtin, {}, {form.in(callee, ptx::b64)});
  instruction.flow = Flow::call;
  instruction.work = builtin != nullptr ? 255 : 20;
  instruction.call = static_cast<std::uint32_t>(program.calls.size());
  program.calls.push_back(std::move(signature));
}

void trap(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Site& site = warp.block().grid().program.sites[instruction.site];
  if (!warp.block().tainted) {
    throw KernelFault(KernelFault::Cause::trap, textf("a thread trapped at {}:{}.", site.file, site.line));
  }
  warp.end_lanes(lanes);
}

void synchronize_warp(Warp& warp, const Instruction& instruction, Mask lanes) {
  const Slot& masks = warp.in(instruction.in[0]);
  for (Mask left = lanes; left != 0;) {
    const Mask members = (masks.low[first_lane(left)] & left) | lane_bit(first_lane(left));
    warp.block().synchronize().synchronize_lanes(warp.index(), members, warp.live());
    left &= ~members;
  }
}

void pass_barrier(Warp& warp, const Instruction& instruction, Mask lanes) {
  warp.block().arrive(warp, instruction, lanes);
}

void decode_barrier(Form& form) {
  form.take("aligned");
  form.take("cta");
  if (form.take("warp") && form.take("sync")) {
    form.emit(synchronize_warp, {}, {form.in(0, ptx::b32)}).flow = Flow::collective;
    return;
  }
  const auto kind = static_cast<BarrierKind>(form.take("red") ? 2 + form.require({"popc", "and", "or"})
                                                              : form.require({"sync", "arrive"}));
  const bool reduces = kind >= BarrierKind::count_true;
  const std::size_t first = reduces ? 1 : 0;
  const bool counted = form.count() > (reduces ? 3 : 1);
  const std::vector<Operand> in{form.in(first, ptx::u32), counted ? form.in(first + 1, ptx::u32) : form.constant(0),
                                reduces ? form.in(form.count() - 1, ptx::pred) : form.constant(0)};
  if (reduces) form.take_type();
  Instruction& instruction = form.emit(pass_barrier, reduces ? form.outs(0) : std::vector<Operand>{}, in);
  instruction.flow = kind == BarrierKind::arrive ? Flow::next : Flow::barrier;
  instruction.mode = static_cast<std::uint32_t>(kind);
  instruction.work = 4;
}

}  // namespace

bool decode_control(Form& form) {
  const std::string& name = form.name();
  if (name == "bra") {
    Instruction& instruction = form.emit(nullptr);
    instruction.flow = Flow::branch;
    instruction.targets = {statement_of(form.operand(0))};
  } else if (name == "brx") {
    decode_jump_table(form);
  } else if (name == "call") {
    decode_call(form);
  } else if (name == "ret" || name == "exit") {
    form.emit(nullptr).flow = name == "ret" ? Flow::ret : Flow::exit;
  } else if (name == "trap" || name == "brkpt") {
    form.emit(trap).flow = Flow::call;  // like a failed assertion, it may end lanes
  } else if (name == "bar" || name == "barrier") {
    decode_barrier(form);
  } else {
    return false;
  }
  form.take("uni");
  return true;
}

}  // namespace cudalab::sim
