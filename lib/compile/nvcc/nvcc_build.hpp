// Compiling users' files with nvcc, which takes what NVRTC cannot: system headers and host code.
//
// nvcc pastes its arguments into shell commands, so nothing that a user typed may be among them. It works in a
// temporary folder, on copies and links with names of our own, and its messages get the user's names back.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "compile/module.hpp"
#include "compile/nvcc/flags.hpp"
#include "compile/nvcc/source_names.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/process.hpp"

namespace cudalab {

class DoesNotCompile : public Error {
 public:
  DoesNotCompile(const std::string& path, const std::string& diagnostics);

  // The compiler's first error alone, for a row's reason.
  static constexpr std::string_view reason_start = "it does not compile: ";
  [[nodiscard]] std::string first_error() const;
};

enum class Language { cuda, cpp, c };

// One translation unit in a build.
struct SourceUnit {
  Source source;
  Language language = Language::cuda;
  std::string stem;                  // of the files that nvcc makes of it
  std::string path;                  // of the copy
  std::vector<std::string> folders;  // links to where #include "..." looks first
  Renamings names;
};

class NvccBuild {
 public:
  // Throws when nvcc or one of the folders is not there. A run of nvcc that passes the timeout fails.
  explicit NvccBuild(NvccFlags flags, std::optional<double> timeout_seconds = std::nullopt);

  [[nodiscard]] const NvccFlags& flags() const { return flags_; }

  SourceUnit add(const Source& source, Language language);

  // One unit that includes all of `parts`.
  [[nodiscard]] SourceUnit add_combined(const std::vector<SourceUnit>& parts) const;

  // Makes a link, for a file of ours that lies outside.
  void link(const std::string& name, const std::string& target) const;

  // These run nvcc, with the user's flags added, unless the compile cache has the unit.
  // Options must be the caller's own words. Several threads may compile different units at once.
  [[nodiscard]] ProcessOutput compile(const SourceUnit& unit, std::vector<std::string> options) const;
  [[nodiscard]] ProcessOutput link_objects(std::vector<std::string> arguments) const;

  // The result of compiling `unit` with device_code_options.
  [[nodiscard]] Module module(const SourceUnit& unit, const ProcessOutput& output) const;

  // Its PTX alone, with the user's names for the files. The text of those is added to `files`.
  [[nodiscard]] std::string ptx(const SourceUnit& unit, std::map<std::string, std::string>& files) const;

  [[nodiscard]] const SourceNames& names() const { return names_; }

  // nvcc's errors and warnings, fit for a terminal and with the user's names in place of ours.
  [[nodiscard]] std::string diagnostics(const ProcessOutput& output) const;

  [[nodiscard]] std::string file(std::string_view name) const { return folder_.file(name); }

 private:
  std::string add_folder(const std::string& folder);
  void choose_host_compiler();
  [[nodiscard]] std::string host_options(const SourceUnit& unit) const;
  [[nodiscard]] ProcessOutput nvcc(std::vector<std::string> arguments) const;

  NvccFlags flags_;
  std::optional<double> timeout_seconds_;
  std::string nvcc_;
  std::vector<std::string> host_compiler_;  // nvcc's arguments that name it
  TemporaryFolder folder_;
  std::vector<std::string> include_links_;
  std::vector<std::string> system_links_;
  std::vector<Source> sources_;
  SourceNames names_;
  Renamings shared_names_;  // those that belong to no one unit
};

// Asks for PTX with line information, machine code, and each kernel's resources.
std::vector<std::string> device_code_options(int architecture);

}  // namespace cudalab
