// The instruction set, a family to a file. Each function decodes the statement and returns true if it is of its family.
#pragma once

#include "sim/decode/form.hpp"

namespace cudalab::sim {

bool decode_instruction(Form& form);

bool decode_move(Form& form);        // mov, cvta, selp and their like
bool decode_integer(Form& form);     // arithmetic and logic
bool decode_bit_field(Form& form);   // counting, extracting and permuting bits
bool decode_floating(Form& form);    // arithmetic in every format
bool decode_conversion(Form& form);  // cvt
bool decode_comparison(Form& form);  // setp, set and testp
bool decode_memory(Form& form);      // loads, stores, atomics and fences
bool decode_async(Form& form);       // cp.async and mbarrier
bool decode_control(Form& form);     // branches, calls and barriers
bool decode_warp(Form& form);        // shuffles, votes and their like
bool decode_matrix(Form& form);      // ldmatrix, mma and wmma

// The pieces that operands are made of. Each returns its result.
Operand emit_special_register(Form& form, const std::string& name);
Operand emit_frame_address(Form& form, Operand offset);
Operand emit_sum(Form& form, Operand a, Operand b);
Operand emit_complement(Form& form, Operand value);

// The handler of a function that the CUDA runtime provides, or null.
Handler find_builtin(const std::string& name);

}  // namespace cudalab::sim
