#include "compile/sass/listings.hpp"

#include <algorithm>
#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <utility>

#include "compile/sass/disassembler.hpp"
#include "core/parallel.hpp"

namespace cudalab::sass {

struct Listings::Pool {
  boost::asio::thread_pool threads{static_cast<std::size_t>(std::max(core_count() - 1, 1))};
};

Listings::Listings() = default;
Listings::~Listings() = default;  // the pool drops what it has not begun

// The work is deferred, so whoever comes to it first does it: the pool, or `take`.
void Listings::expect(const std::shared_ptr<const Module>& module) {
  const std::scoped_lock lock(mutex_);
  if (expected_.contains(module.get())) return;
  const std::shared_future listing =
      std::async(std::launch::deferred, [module] { return list_with_ptx_lines(*module); }).share();
  expected_.emplace(module.get(), listing);
  waiting_.push_back(listing);
}

std::string Listings::take(const Module& module) {
  std::unique_lock lock(mutex_);
  const auto found = expected_.extract(&module);
  // Until now the cores were busy compiling.
  if (!pool_ && !waiting_.empty()) pool_ = std::make_unique<Pool>();
  for (const auto& listing : std::exchange(waiting_, {}))
    boost::asio::post(pool_->threads, [listing] { listing.wait(); });
  lock.unlock();
  return found ? found.mapped().get() : list_with_ptx_lines(module);
}

}  // namespace cudalab::sass
