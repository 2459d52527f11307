#include "experiments/banks/banks.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command banks_command() {
  return to_command({
      .experiment = banks::experiment(),
      .group = Group::machine,
      .summary = "Shared memory: bank conflicts, broadcast and padding",
      .examples = {{"banks", "strides with and without conflicts"},
                   {"banks --variant strided --stride 4", "one stride, with a map of its banks"},
                   {"banks --variant column,padded", "what padding a tile saves"}},
  });
}

}  // namespace cudalab
