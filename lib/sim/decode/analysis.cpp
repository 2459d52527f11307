#include "sim/decode/analysis.hpp"

namespace cudalab::sim {

void analyse(Program& program) {
  find_steering(program);
  find_store_targets(program);
  for (const Routine& routine : program.routines) merge_shared_loads(program, routine);
}

}  // namespace cudalab::sim
