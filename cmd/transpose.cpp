#include "experiments/transpose/transpose.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command transpose_command() {
  return to_command({
      .experiment = transpose::experiment(),
      .summary = "Transpose a matrix: coalescing and banks together, against a copy",
      .examples = {{"transpose", "the whole ladder"},
                   {"transpose --m 1000 --n 100000", "a wide matrix"},
                   {"transpose --variant padded --show source", "read a kernel"}},
  });
}

}  // namespace cudalab
