// What the instructions that touch memory have in common.
#pragma once

#include "sim/decode/form.hpp"
#include "sim/exec/access.hpp"

namespace cudalab::sim {

// Takes the space, the strength, the scope and the cache hints from the statement.
MemoryUse take_memory_use(Form& form, Effect effect, int bytes);

// Emits an instruction whose in[0] is the address in operand `address`, followed by `in`.
Instruction& emit_access(Form& form, Handler run, MemoryUse use, std::size_t address, std::vector<Operand> out,
                         std::vector<Operand> in = {});

}  // namespace cudalab::sim
