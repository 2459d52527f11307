#include "predict/code/kernel_code.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace cudalab::predict {
namespace {

using Instructions = std::vector<std::uint32_t>;

std::string_view name_of(const Statement& statement) {
  return std::string_view(statement.opcode).substr(0, statement.opcode.find('.'));
}

// What its instruction does, if it is a statement that the assembler can neither repeat nor drop at will.
Role role_of(const Statement& statement) {
  const std::string_view name = name_of(statement);
  const auto has = [&](std::string_view part) { return statement.opcode.find(part) != std::string::npos; };
  if (has(".param")) return Role::plain;
  if (is_one_of(name, {"ld", "ldu", "ldmatrix"}) || has("wmma.load")) return Role::load;
  if (is_one_of(name, {"st", "stmatrix"}) || has("wmma.store")) return Role::store;
  if (is_one_of(name, {"atom", "red"})) return Role::atomic;
  if (has("cp.async.c") && !has("commit")) return Role::copy;
  if (has(".cluster.arrive")) return Role::plain;
  if (is_one_of(name, {"bar", "barrier"}) && !has(".warp")) return has(".arrive") ? Role::arrive : Role::barrier;
  return name == "shfl" ? Role::shuffle : Role::plain;
}

// How likely a piece of arithmetic is to become one instruction in each copy: 0 for one that becomes many.
int steadiness(const Statement& statement) {
  const std::string_view name = name_of(statement);
  const bool on_floats = statement.opcode.find(".f") != std::string::npos;
  if (name == "fma" || (on_floats && is_one_of(name, {"add", "sub", "mul"}))) return 4;
  if (is_one_of(name, {"mad", "mul", "min", "max", "xor", "selp", "popc", "dp4a", "shr", "cvt", "mma"})) return 3;
  if (is_one_of(name, {"add", "sub", "and", "or", "shl", "not", "neg", "abs", "bfe", "prmt", "vote", "setp"})) return 2;
  return name == "bra" ? 1 : 0;
}

class Tier {
 public:
  Tier(KernelCode& kernel, const sass::Code& code)
      : kernel_(kernel), code_(code), instructions_of_(kernel.statements.size()) {}

  void tie() {
    assign_statements();
    std::size_t first = 0;
    for (std::size_t end = 1; end <= kernel_.statements.size(); ++end) {
      if (end < kernel_.statements.size() && !kernel_.statements[end].starts_block) continue;
      if (!mark_accesses(first, end)) mark_arithmetic(first, end);
      first = end;
    }
  }

 private:
  // An instruction with no statement of its own is put down to the one before it, when time is shared out.
  void assign_statements() {
    std::map<int, std::int32_t> at_line;
    for (std::size_t at = 0; at < kernel_.statements.size(); ++at) {
      // Inline PTX may put several statements on a line.
      const Statement& statement = kernel_.statements[at];
      if (role_of(statement) != Role::plain) at_line.erase(statement.ptx_line);
      at_line.emplace(statement.ptx_line, static_cast<std::int32_t>(at));
    }
    at_line.erase(0);
    std::int32_t latest = 0;
    for (std::uint32_t at = 0; at < code_.size(); ++at) {
      if (const auto found = at_line.find(code_[at].ptx_line); found != at_line.end()) {
        latest = found->second;
        if (code_[at].name() != "NOP") instructions_of_[latest].push_back(at);
      }
      kernel_.operations[at].statement = latest;
    }
    for (const BasicBlock& caller : kernel_.flow.blocks) {
      for (const std::uint32_t number : caller.helper) {
        const BasicBlock& block = kernel_.flow.blocks[number];
        for (std::uint32_t at = block.first; at < block.end; ++at) {
          kernel_.operations[at].statement = kernel_.operations[caller.end - 1].statement;
        }
      }
    }
  }

  [[nodiscard]] Instructions accesses_of(std::size_t statement) const {
    const Role role = role_of(kernel_.statements[statement]);
    const bool local = kernel_.statements[statement].opcode.find(".local") != std::string::npos;
    Instructions found;
    std::ranges::copy_if(instructions_of_[statement], std::back_inserter(found), [&](std::uint32_t at) {
      const Operation& operation = kernel_.operations[at];
      return role != Role::plain && operation.role == role && local == (operation.space == Space::local);
    });
    return found;
  }

  // In one stretch of PTX, an access with fewer copies than its fellows was merged or hoisted in some of them.
  bool mark_accesses(std::size_t first, std::size_t end) {
    std::vector<std::pair<std::size_t, Instructions>> candidates;
    std::size_t most = 0;
    for (std::size_t statement = first; statement < end; ++statement) {
      Instructions copies = accesses_of(statement);
      if (copies.empty()) continue;
      const bool whole = name_of(kernel_.statements[statement]) != "wmma";
      note_access(statement, copies, whole);
      if (!whole || hoisted(statement, copies)) continue;
      most = std::max(most, copies.size());
      candidates.emplace_back(statement, std::move(copies));
    }
    for (const auto& [statement, copies] : candidates) {
      if (copies.size() == most) mark(statement, copies);
    }
    return !candidates.empty();
  }

  void note_access(std::size_t statement, const Instructions& copies, bool whole) {
    const Operation& operation = kernel_.operations[copies.front()];
    Interest& interest = kernel_.interests[statement];
    interest.access = operation.reaches_memory();
    interest.role = operation.role;
    interest.bytes = whole ? operation.bytes : 0;
    // The assembler has one lane make a whole warp's integer atomic, when it can see that all use one address.
    interest.merges_lanes = operation.merges_lanes || std::ranges::any_of(instructions_of_[statement], [&](auto at) {
                              return is_one_of(code_[at].name(), {"VOTE", "VOTEU", "REDUX"});
                            });
  }

  [[nodiscard]] bool hoisted(std::size_t statement, const Instructions& copies) const {
    return copies.size() == 1 &&
           kernel_.flow.blocks[kernel_.flow.block_of[copies[0]]].loop_depth < kernel_.statements[statement].loop_depth;
  }

  // One instruction for each copy of a piece of arithmetic.
  [[nodiscard]] Instructions arithmetic_of(std::size_t statement) const {
    const Instructions& all = instructions_of_[statement];
    const bool branch = name_of(kernel_.statements[statement]) == "bra";
    std::map<std::string_view, Instructions> by_opcode;
    for (const std::uint32_t at : all) {
      const bool moves = code_[at].name() == "MOV" || code_[at].has("MOV") || code_[at].has("MMA");
      if (branch ? kernel_.operations[at].role >= Role::branch : !moves) by_opcode[code_[at].opcode].push_back(at);
    }
    if (by_opcode.empty()) return {};
    Instructions copies =
        std::ranges::max_element(by_opcode, {}, [](const auto& one) { return one.second.size(); })->second;
    if (steadiness(kernel_.statements[statement]) == 0) copies.resize(1);
    return copies;
  }

  // The statements vote on how the stretch was copied, the steadier ones with more weight.
  void mark_arithmetic(std::size_t first, std::size_t end) {
    struct Vote {
      int weight = 0;
      int steadiest = -1;
      std::size_t statement = 0;
      Instructions copies;
    };
    std::map<Instructions, Vote> by_blocks;
    for (std::size_t statement = first; statement < end; ++statement) {
      const std::string_view name = name_of(kernel_.statements[statement]);
      if (is_one_of(name, {"ret", "exit", "ld", "mov", "cvta", "call"})) continue;
      const Instructions copies = arithmetic_of(statement);
      if (copies.empty() || hoisted(statement, copies)) continue;
      Instructions blocks;
      for (const std::uint32_t at : copies) blocks.push_back(kernel_.flow.block_of[at]);
      const int steady = steadiness(kernel_.statements[statement]);
      Vote& vote = by_blocks[blocks];
      vote.weight += 1 << (2 * steady);
      if (steady > vote.steadiest) vote = {vote.weight, steady, statement, copies};
    }
    if (by_blocks.empty()) return;
    const Vote& winner = std::ranges::max_element(by_blocks, {}, [](const auto& one) {
                           return std::pair(one.second.weight, one.first.size());
                         })->second;
    mark(winner.statement, winner.copies);
  }

  void mark(std::size_t statement, const Instructions& copies) {
    Interest& interest = kernel_.interests[statement];
    interest.landmark = true;
    for (const std::uint32_t at : copies) {
      const std::uint32_t block = kernel_.flow.block_of[at];
      if (interest.blocks.empty() || interest.blocks.back() != block) {
        interest.blocks.push_back(block);
        kernel_.landmarks[block].push_back({.statement = static_cast<std::uint32_t>(statement)});
      }
      Copies& here = kernel_.landmarks[block].back();
      here.instructions.push_back(at);
      here.guarded = here.guarded || (code_[at].guarded && kernel_.operations[at].role < Role::branch);
    }
  }

  KernelCode& kernel_;
  const sass::Code& code_;
  std::vector<Instructions> instructions_of_;  // each statement
};

}  // namespace

KernelCode tie_code(std::vector<Statement> statements, const sass::Code& code, const Rates& rates) {
  KernelCode kernel{.statements = std::move(statements), .operations = describe_operations(code, rates)};
  kernel.interests.resize(kernel.statements.size());
  kernel.flow = find_flow(code, kernel.operations);
  kernel.landmarks.resize(kernel.flow.blocks.size());
  Tier(kernel, code).tie();
  kernel.takes_tickets = std::ranges::any_of(kernel.operations, [](const Operation& operation) {
    return operation.role == Role::atomic && operation.space != Space::shared &&
           operation.control.result_scoreboard >= 0;
  });
  return kernel;
}

}  // namespace cudalab::predict
