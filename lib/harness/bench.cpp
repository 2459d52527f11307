#include "harness/bench.hpp"

#include <algorithm>

#include "compile/compiler.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "harness/workspace.hpp"

namespace cudalab {
namespace {

// The opposite of a lock: it lets go of a held mutex for its lifetime.
class Unlocked {
 public:
  explicit Unlocked(std::mutex& mutex) : mutex_(mutex) { mutex_.unlock(); }
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;
  ~Unlocked() { mutex_.lock(); }

 private:
  std::mutex& mutex_;
};

}  // namespace

Bench::Bench(Workspace& workspace, Params params, std::mutex& turn)
    : workspace_(&workspace), params_(std::move(params)), turn_(&turn) {}

Device& Bench::device() const { return workspace_->device(); }
const Problem& Bench::problem() const { return workspace_->problem(); }
Address Bench::array(std::string_view name) const { return workspace_->address(name); }

std::int64_t Bench::choose(std::string_view name, std::int64_t choice) {
  if (!params_[name].is_null()) return count(name);
  choices_.set(name, choice);
  return choice;
}

Address Bench::scratch(std::int64_t bytes, MemoryKind kind) {
  return scratch_.emplace_back(device(), bytes, kind).address();
}

Kernel Bench::kernel(std::string_view source, std::string_view name, const Constants& constants) {
  const int architecture = spec().architecture;
  return {module([&] { return compile(embedded_source(source), constants, architecture); }), name};
}

std::shared_ptr<const Module> Bench::module(const std::function<std::shared_ptr<const Module>()>& build) {
  const Unlocked while_building(*turn_);
  auto built = build();
  if (std::find(modules_.begin(), modules_.end(), built) == modules_.end()) modules_.push_back(built);
  return built;
}

void Bench::require_gpu(std::string_view what) const {
  if (spec().simulated) throw Skip(textf("{} runs only on a GPU.", what), ExitCode::unavailable);
}

void Bench::require_architecture(int oldest, std::string_view what) const {
  if (spec().architecture >= oldest) return;
  throw Skip(textf("{} needs compute capability {}.{} or newer; this device has {}.", what, oldest / 10, oldest % 10,
                   spec().compute_capability()),
             ExitCode::unavailable);
}

}  // namespace cudalab
