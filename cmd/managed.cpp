#include "experiments/managed/managed.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command managed_command() {
  return to_command({
      .experiment = managed::experiment(),
      .group = Group::host,
      .summary = "Managed memory: page faults, prefetching, advice and zero-copy",
      .examples = {{"managed", "five ways to get an array there and back"},
                   {"managed --variant atomics", "the CPU and the GPU share a counter"}},
      .options = {{.name = "--oversubscribe",
                   .help = "Allow more managed memory than the GPU has free, which can hang it"}},
      .adapt =
          [](const Arguments& arguments, Experiment& experiment) {
            experiment = managed::experiment({.oversubscribe = arguments.has("--oversubscribe")});
          },
  });
}

}  // namespace cudalab
