// nvdisasm takes a third of a second to start. So modules are listed ahead, on spare cores, while earlier ones run.
#pragma once

#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "compile/module.hpp"

namespace cudalab::sass {

class Listings {
 public:
  Listings();
  ~Listings();

  // Several threads may call this at once.
  void expect(const std::shared_ptr<const Module>& module);

  // As list_with_ptx_lines.
  std::string take(const Module& module);

 private:
  struct Pool;

  std::mutex mutex_;
  std::map<const Module*, std::shared_future<std::string>> expected_;  // each keeps its module alive
  std::vector<std::shared_future<std::string>> waiting_;               // for the pool
  std::unique_ptr<Pool> pool_;
};

}  // namespace cudalab::sass
