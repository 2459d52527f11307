#include "experiments/vecadd/vecadd.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command vecadd_command() {
  return to_command({
      .experiment = vecadd::experiment(),
      .summary = "Add two vectors: threads, blocks, grids and wide loads",
      .examples = {{"vecadd", "the whole ladder"},
                   {"vecadd --variant grid --block 32:1024:x2", "which block size is best?"},
                   {"vecadd --variant grid-stride --grid 1:1024:x4", "how many blocks fill the GPU?"}},
  });
}

}  // namespace cudalab
