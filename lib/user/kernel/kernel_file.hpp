// A user's file of kernels: what its text says, and its compiled forms.
#pragma once

#include <memory>

#include "compile/nvcc/flags.hpp"
#include "core/expression.hpp"
#include "harness/contract.hpp"

namespace cudalab::user {

// Starts a comment line that gives part of the launch, such as "// cudalab: grid = ceil(n/256)".
inline constexpr std::string_view geometry_marker = "// cudalab:";

class KernelFile {
 public:
  // `entry` may be empty. One with template arguments is instantiated.
  KernelFile(const std::string& path, std::string entry, NvccFlags flags);

  [[nodiscard]] const std::string& path() const { return source_.name; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  // The text of each macro and constant that the file defines on one line.
  [[nodiscard]] const Names& constants() const { return constants_; }

  // Whether the file mentions the name without declaring it, so that a macro of that name can do no harm.
  [[nodiscard]] bool takes_macro(const std::string& name) const;

  // Any thread may call. Throws DoesNotCompile.
  [[nodiscard]] std::shared_ptr<const Module> compile(const std::vector<Define>& defines, int architecture,
                                                      bool simulated) const;

  // The kernel to launch. Throws a usage Error, with the signatures, unless exactly one suits.
  [[nodiscard]] Kernel choose(const std::shared_ptr<const Module>& module, const Problem& problem,
                              const Contract& contract) const;

 private:
  [[nodiscard]] Module build(const std::vector<Define>& defines, int architecture, bool simulated) const;
  void read_line(std::string_view line);

  Source source_;
  std::string entry_;
  NvccFlags flags_;
  Geometry geometry_;
  Names constants_;
  std::vector<std::string> words_;
};

}  // namespace cudalab::user
