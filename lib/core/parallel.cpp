#include "core/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace cudalab {

int core_count() {
  cpu_set_t allowed;
  const bool known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return std::max(1, known ? CPU_COUNT(&allowed) : static_cast<int>(std::thread::hardware_concurrency()));
}

void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  std::atomic<std::int64_t> next = 0;
  std::mutex failure_mutex;
  std::exception_ptr failure;
  std::int64_t failed_index = count;

  const auto take_work = [&] {
    for (std::int64_t index = next++; index < count; index = next++) {
      try {
        work(index);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(failure_mutex);
        if (index < failed_index) {
          failed_index = index;
          failure = std::current_exception();
        }
      }
    }
  };

  {
    std::vector<std::jthread> others;
    const std::int64_t threads = std::min<std::int64_t>(count, core_count());
    for (std::int64_t thread = 1; thread < threads; ++thread) others.emplace_back(take_work);
    take_work();
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cudalab
