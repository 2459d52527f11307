#include "experiments/latency/latency.hpp"

#include "cmd/catalogue.hpp"
#include "cmd/experiment_command.hpp"

namespace cudalab {

Command latency_command() {
  return to_command({
      .experiment = latency::experiment(),
      .group = Group::machine,
      .summary = "The latency of each level of memory, and how to hide it (needs a GPU)",
      .examples = {{"latency", "shared memory, L1, L2 and DRAM, and then latency hiding"},
                   {"latency --variant ring", "find the sizes of the caches"},
                   {"latency --variant hiding --bytes 4:64:x2 --warps 16",
                    "more loads in flight in place of more warps"}},
  });
}

}  // namespace cudalab
