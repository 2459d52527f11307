#include "sim/instructions/instructions.hpp"

namespace cudalab::sim {

bool decode_instruction(Form& form) {
  return decode_move(form) || decode_memory(form) || decode_control(form) || decode_comparison(form) ||
         decode_conversion(form) || decode_async(form) || decode_warp(form) || decode_matrix(form) ||
         (form.last_type().is_float() ? decode_floating(form) : decode_integer(form) || decode_bit_field(form));
}

}  // namespace cudalab::sim
