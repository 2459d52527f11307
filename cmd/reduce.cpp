#include "experiments/reduce/reduce.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command reduce_command() {
  return to_command({
      .experiment = reduce::experiment(),
      .summary = "Sum an array: atomics, trees and shuffles, against CUB",
      .examples = {{"reduce", "the whole ladder"},
                   {"reduce --n 2^25 --init ones --variant atomic,tuned", "watch a float sum stall"},
                   {"reduce --variant tuned --n 2^16:2^28:x16", "what does a second launch cost?"}},
  });
}

}  // namespace cudalab
