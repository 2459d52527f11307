// Building a user's whole program, for a GPU or against the stand-in runtime.
#pragma once

#include <string>
#include <vector>

#include "nvcc/workshop.hpp"

namespace cudalab::own {

struct ProgramFiles {
  std::vector<std::string> paths;
  std::vector<Define> defines;
  std::vector<std::string> include_folders;
};

class Program {
 public:
  // Throws a usage Error, with the compiler's messages, when it does not compile.
  Program(const ProgramFiles& files, int architecture, bool simulated);

  [[nodiscard]] std::string executable() const { return workshop_.file("cudalab_program"); }
  [[nodiscard]] std::string folder() const { return workshop_.file(""); }
  [[nodiscard]] const std::vector<Module>& modules() const { return modules_; }  // of the CUDA files, in link order
  [[nodiscard]] const std::string& warnings() const { return warnings_; }

 private:
  [[nodiscard]] std::vector<ProcessOutput> compile_all() const;
  void link();

  Workshop workshop_;
  std::vector<SourceUnit> units_;
  int architecture_;
  bool simulated_;
  bool relocatable_ = false;
  bool uses_openmp_ = false;
  std::vector<Module> modules_;
  std::string warnings_;
};

// The path of a library that is installed with cudalab, such as "tracer".
std::string companion_library(const std::string& name);

}  // namespace cudalab::own
