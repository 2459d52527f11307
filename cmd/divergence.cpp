#include "experiments/divergence/divergence.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command divergence_command() {
  return to_command({
      .experiment = divergence::experiment(),
      .group = Group::machine,
      .summary = "Branches: the same work split within warps and between them",
      .examples = {{"divergence", "from 2 to 32 ways"},
                   {"divergence --variant within --ways 2 --group 8,16,32", "do half-warps diverge?"}},
  });
}

}  // namespace cudalab
