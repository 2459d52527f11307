// A module as the simulator holds it: parsed once, with its variables and kernels made on first use.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "compile/module.hpp"
#include "device/sim/exec/decoded_kernel.hpp"
#include "device/sim/memory/memory.hpp"

namespace cudalab::sim {

class Image {
 public:
  // Throws Skip for PTX that cannot be read.
  Image(const Module& module, Memory& memory);
  Image(const Image&) = delete;
  Image& operator=(const Image&) = delete;
  ~Image();

  [[nodiscard]] const ptx::Module& syntax() const { return syntax_; }
  [[nodiscard]] const ptx::Variable* find_variable(const std::string& name) const;
  [[nodiscard]] const ptx::Function* find_function(const std::string& name) const;

  // Of a function, or of a variable in global or constant memory.
  std::optional<Address> address_of(const std::string& name);

  // The innermost line of the module's own files that a statement comes from. Code inlined from the toolkit's
  // headers is laid at the door of its caller.
  [[nodiscard]] Site site_of(const ptx::Function& function, const ptx::Statement& statement) const;
  [[nodiscard]] Author author_of(const ptx::Function& function, const ptx::Statement& statement) const;

  // Whether this is an unoptimised build, and the variable one that the real build has lost.
  [[nodiscard]] bool is_removed(const ptx::Variable& variable) const { return removed_.contains(variable.name); }

  // Throws Skip when the kernel cannot run at all.
  const DecodedKernel& kernel(const std::string& kernel);

 private:
  Image(const Module& module, const std::string& ptx, Memory& memory, Image* real);

  [[nodiscard]] bool has_the_same(const ptx::Variable& variable) const;
  void find_unoptimised(DecodedKernel& kernel, const std::string& name);

  Memory* memory_;
  ptx::Module syntax_;
  std::string source_;
  std::map<int, std::string> own_files_;
  std::set<int> cub_files_;
  std::map<std::string, const ptx::Variable*> variables_;
  std::map<std::string, const ptx::Function*> functions_;
  std::map<std::string, Address> addresses_;
  std::map<std::string, DecodedKernel> kernels_;

  std::unique_ptr<Image> unoptimised_;
  std::string why_no_unoptimised_;  // where one is needed
  Image* real_ = nullptr;           // of an unoptimised build, which shares its variables and its functions' addresses
  std::set<std::string> removed_;
};

}  // namespace cudalab::sim
