#include "experiments/coalesce/coalesce.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command coalesce_command() {
  return to_command({
      .experiment = coalesce::experiment(),
      .group = Group::machine,
      .summary = "Global memory: strides, offsets and the layout of structs",
      .examples = {{"coalesce", "strides from 1 to 32, and both layouts"},
                   {"coalesce --variant strided --stride 1 --offset 0:8", "what does a misaligned start cost?"},
                   {"coalesce --variant aos,soa", "an array of structs against a struct of arrays"}},
  });
}

}  // namespace cudalab
