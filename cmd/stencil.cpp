#include "experiments/stencil/stencil.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command stencil_command() {
  return to_command({
      .experiment = stencil::experiment(),
      .summary = "Sum a sliding window: shared memory, its halo and its barrier",
      .examples = {{"stencil --radius 3,16", "when does shared memory pay?"},
                   {"stencil --n 10 --init ones --print", "see the outputs"},
                   {"stencil --variant no-sync --device sim", "find the race that a missing barrier leaves"}},
  });
}

}  // namespace cudalab
