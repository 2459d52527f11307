// A compiled source file: PTX for the simulator, machine code for a GPU, and what each kernel needs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "core/value.hpp"

namespace cudalab {

// Compile-time constants, passed to the compiler as -DNAME=value.
using Constants = Fields;

struct KernelInfo {
  std::string name;  // the symbol, so mangled for a kernel with C++ linkage
  int registers = 0;
  int barriers = 0;
  std::int64_t static_shared_bytes = 0;
  std::int64_t spill_bytes = 0;
  std::int64_t max_threads = 0;  // from __launch_bounds__; 0 without them
  std::vector<std::int64_t> parameter_bytes;
};

// A second build, in which the simulator checks the use of __shared__ variables that the first has optimised away.
struct UnoptimisedBuild {
  std::vector<std::string> removed;  // their symbols
  std::string ptx;                   // empty if there are none, or if the source does not compile with -G
};

struct Module {
  std::string source;  // the main file's name
  Constants constants;
  std::string ptx;    // with line information
  std::string cubin;  // for the architecture that was asked for
  std::vector<KernelInfo> kernels;
  std::map<std::string, std::string> files;  // the text of the source and its own headers, by their names in the PTX
  UnoptimisedBuild unoptimised;
};

// One entry point. It keeps its module alive.
class Kernel {
 public:
  // Throws when the module has no kernel of that name.
  Kernel(std::shared_ptr<const Module> module, std::string_view name);

  [[nodiscard]] const std::shared_ptr<const Module>& module() const { return module_; }
  [[nodiscard]] const KernelInfo& info() const { return *info_; }

 private:
  std::shared_ptr<const Module> module_;
  const KernelInfo* info_;
};

// The kernels in `ptx`, with their resources from the log of `ptxas -v`.
std::vector<KernelInfo> read_kernels(std::string_view ptx, std::string_view ptxas_log);

}  // namespace cudalab
