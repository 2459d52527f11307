// Independent pieces of work, spread over the cores.
#pragma once

#include <cstdint>
#include <functional>

namespace cudalab {

// The cores that this process may run on.
int core_count();

// Calls work(0) ... work(count - 1), started in that order. After an exception no more are started, and
// the one from the lowest index is rethrown.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& work);

}  // namespace cudalab
