#include "device/sim/decode/decoder.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/sim/decode/analysis.hpp"
#include "device/sim/decode/instruction_reader.hpp"
#include "device/sim/decode/ranks.hpp"
#include "device/sim/decode/units.hpp"
#include "device/sim/exec/block.hpp"
#include "device/sim/instructions/instructions.hpp"

namespace cudalab::sim {
namespace {

// Shared arrays lie this far apart, so that an index that runs off one does not land in the next. It is a whole
// number of rows of banks, so each array keeps the banks that it has on a GPU.
constexpr std::uint32_t shared_gap = 1024;
constexpr std::int64_t largest_layout = 16 * mib;

void refuse_to_run(Warp& warp, const Instruction& instruction, Mask /*lanes*/) {
  throw Skip(warp.block().grid().kernel.lacks.at(instruction.mode), ExitCode::unavailable);
}

Extent append(std::uint32_t& end, const ptx::Variable& variable) {
  const std::int64_t offset = round_up(end, variable.alignment);
  if (offset + variable.bytes > largest_layout) {
    throw Skip(textf("{} does not fit: the simulator's limit is {}.", variable.name, bytes_text(largest_layout)));
  }
  end = static_cast<std::uint32_t>(offset + variable.bytes);
  return {static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(variable.bytes)};
}

Slot broadcast(std::uint64_t value) {
  Slot slot;
  for (int lane = 0; lane < warp_size; ++lane) slot.set(lane, value);
  return slot;
}

}  // namespace

DecodedKernel decode(Image& image, const ptx::Function& entry) { return Decoder(image, entry).finish(); }

Decoder::Decoder(Image& image, const ptx::Function& entry)
    : image_(&image), needed_{&entry}, dynamic_shared_{0, Operand::constant, true} {
  kernel_.constants.emplace_back();  // where dynamic shared memory starts, which is known only at the end
  kernel_.needs_clusters = entry.needs_clusters;
  kernel_.cluster = entry.cluster;
}

DecodedKernel Decoder::finish() && {
  for (std::size_t done = 0; done < needed_.size(); ++done) decode_function(*needed_[done]);  // NOLINT: the list grows
  lay_out_shared();
  kernel_.dynamic_shared_offset = static_cast<std::uint32_t>(round_up(shared_end_, shared_gap) + shared_gap);
  kernel_.constants.front() = broadcast(kernel_.dynamic_shared_offset);
  for (const Routine& routine : kernel_.routines) rank_instructions(kernel_.code, routine);
  analyse(kernel_);
  return std::move(kernel_);
}

void Decoder::need(const ptx::Function& function) {
  if (std::ranges::count(needed_, &function) == 0) needed_.push_back(&function);
}

void Decoder::need_all_functions() {
  for (const ptx::Function& function : image_->syntax().functions) {
    if (function.is_defined && !function.is_kernel && function.error.empty()) need(function);
  }
}

Operand Decoder::constant(std::uint64_t value) {
  const auto index = static_cast<std::uint32_t>(kernel_.constants.size());
  const auto [entry, is_new] = constants_.try_emplace(value, Operand{index, Operand::constant, true});
  if (is_new) kernel_.constants.push_back(broadcast(value));
  return entry->second;
}

Operand Decoder::temporary(bool wide) { return {slots_++, Operand::reg, wide}; }

Operand Decoder::upper_half(std::size_t of_register) {
  const auto [entry, is_new] = upper_halves_.try_emplace(of_register);
  if (is_new) entry->second = temporary(true);
  return entry->second;
}

// It lies in the gap before the first array.
std::uint32_t Decoder::reserve_shared() {
  if (kernel_.shared_variables.empty()) kernel_.shared_variables.push_back({0, shared_gap / 2});
  return 0;
}

Decoder::Placed Decoder::place_shared(const ptx::Variable& variable) {
  if (variable.is_extern) return {Space::shared, dynamic_shared_};
  const auto [entry, is_new] = shared_.try_emplace(
      &variable, Operand{static_cast<std::uint32_t>(kernel_.constants.size()), Operand::constant, true});
  if (is_new) kernel_.constants.emplace_back();
  return {Space::shared, entry->second};
}

// The assembler lays out the variables that a kernel uses in the order declared.
void Decoder::lay_out_shared() {
  const auto lay_out = [&](const std::vector<ptx::Variable>& variables) {
    for (const ptx::Variable& variable : variables) {
      const auto used = shared_.find(&variable);
      if (used == shared_.end()) continue;
      shared_end_ += shared_gap;
      kernel_.shared_variables.push_back(append(shared_end_, variable));
      if (image_->is_removed(variable)) kernel_.removed_shared.push_back(kernel_.shared_variables.back());
      kernel_.constants[used->second.index] = broadcast(kernel_.shared_variables.back().offset);
    }
  };
  lay_out(image_->syntax().variables);
  for (const ptx::Function* function : needed_) lay_out(function->variables);
}

Decoder::Placed Decoder::place(const ptx::Operand& variable) {
  if (variable.kind == ptx::Operand::Kind::variable) {
    const ptx::Variable& declared = function_->variables[variable.index];
    if (declared.space == Space::shared) return place_shared(declared);
    if (declared.space != Space::local && declared.space != Space::param)
      throw Lacking("a function's own " + declared.name);
    const bool is_argument = function_->is_kernel && variable.index < function_->parameter_count;
    return {is_argument ? Space::param : Space::local, constant(extents_[variable.index].offset),
            extents_[variable.index]};
  }
  const ptx::Variable* declared = image_->find_variable(variable.name);
  if (declared != nullptr && declared->space == Space::shared) return place_shared(*declared);
  const std::optional<Address> address = image_->address_of(variable.name);
  if (!address) throw Lacking("the symbol " + variable.name);
  return {Space::global, constant(*address)};
}

void Decoder::lay_out_variables(Routine& routine) {
  extents_.clear();
  for (const ptx::Variable& variable : function_->variables) {
    const std::size_t index = extents_.size();
    const bool in_signature = index < function_->result_count + function_->parameter_count;
    std::uint32_t& end = function_->is_kernel && in_signature ? kernel_.parameter_bytes : routine.frame_bytes;
    extents_.push_back(variable.space == Space::shared ? Extent{} : append(end, variable));
    if (!in_signature) continue;
    (index < function_->result_count ? routine.signature.results : routine.signature.parameters)
        .push_back(extents_.back());
  }
  routine.frame_bytes = static_cast<std::uint32_t>(round_up(routine.frame_bytes, 64));
}

std::uint32_t Decoder::site_number(const Site& site) {
  const auto [entry, is_new] = sites_.try_emplace({site.file, site.line}, kernel_.sites.size());
  if (is_new) kernel_.sites.push_back(site);
  return entry->second;
}

void Decoder::decode_statement(const ptx::Statement& statement) {
  std::vector<Instruction>& code = kernel_.code;
  const std::size_t first = code.size();
  const Site site = image_->site_of(*function_, statement);
  InstructionReader reader(*this, statement);
  const Unit unit = unit_of(reader.name(), reader.last_type());
  try {
    if (!decode_instruction(reader)) throw Lacking();
    reader.finish();
  } catch (const Lacking& lacking) {
    const std::string what = *lacking.what() != 0 ? lacking.what() : "the instruction " + statement.opcode;
    code.resize(first);
    code.push_back({.run = refuse_to_run, .mode = static_cast<std::uint32_t>(kernel_.lacks.size())});
    kernel_.lacks.push_back(textf("the simulator lacks {}, at {}:{}.", what, site.file, site.line));
  }

  const bool guarded = statement.guard && statement.guard->kind == ptx::Operand::Kind::reg;
  const Author author = image_->author_of(*function_, statement);
  for (std::size_t at = first; at < code.size(); ++at) {
    code[at].author = author;
    code[at].site = site_number(site);
    code[at].opcode = statement.opcode;
    code[at].unit = unit;
    code[at].ptx_line = statement.ptx_line;
    code[at].counted = at + 1 == code.size();
    if (!guarded) continue;
    code[at].guard = Operand{static_cast<std::uint32_t>(statement.guard->index), Operand::reg};
    code[at].guard_negated = statement.guard->negated;
  }
}

void Decoder::decode_function(const ptx::Function& function) {
  if (!function.error.empty()) {
    throw Skip(textf("the simulator cannot read {}: {}.", function.name, function.error), ExitCode::unavailable);
  }
  std::vector<Instruction>& code = kernel_.code;
  function_ = &function;
  slots_ = static_cast<std::uint32_t>(function.registers.size());
  carry_ = temporary(true);
  upper_halves_.clear();
  Routine routine{.address = image_->address_of(function.name).value_or(0),
                  .entry = static_cast<std::uint32_t>(code.size())};
  lay_out_variables(routine);

  // Branches name statements until all of those have their instructions.
  std::vector<std::uint32_t> starts;
  for (const ptx::Statement& statement : function.body) {
    starts.push_back(static_cast<std::uint32_t>(code.size()));
    decode_statement(statement);
  }
  starts.push_back(static_cast<std::uint32_t>(code.size()));
  code.push_back({.flow = Flow::ret, .site = site_number(image_->site_of(function, {}))});
  routine.end = static_cast<std::uint32_t>(code.size());
  routine.slots = slots_;
  for (std::uint32_t at = routine.entry; at < routine.end; ++at) {
    for (std::uint32_t& target : code[at].targets) code[target = starts[target]].is_target = true;
  }
  kernel_.routines.push_back(std::move(routine));
}

}  // namespace cudalab::sim
