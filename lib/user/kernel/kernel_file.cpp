#include "user/kernel/kernel_file.hpp"

#include <algorithm>

#include "compile/cache/cache.hpp"
#include "compile/nvcc/nvcc_build.hpp"
#include "compile/nvcc/removed_shared.hpp"
#include "compile/nvcc/symbols.hpp"
#include "compile/ptx/parser.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "user/kernel/signature.hpp"

namespace cudalab::user {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view instance_variable = "cudalab_entry";

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

bool is_named(const KernelInfo& kernel, const std::string& entry) {
  const std::string name = without_spaces(demangle(kernel.name).name);
  const std::string plain = name.substr(0, name.find('<'));
  return kernel.name == entry || name == without_spaces(entry) || plain == entry || plain.ends_with("::" + entry);
}

}  // namespace

KernelFile::KernelFile(const std::string& path, std::string entry, NvccFlags flags)
    : source_(read_user_source(path)), entry_(std::move(entry)), flags_(std::move(flags)) {
  for (const std::string& line : split(source_.text, '\n')) read_line(trim(line));
}

void KernelFile::read_line(std::string_view line) {
  const std::size_t equals = line.find('=');
  if (line.starts_with(geometry_marker) && equals != nowhere) {
    const std::string_view part = trim(line.substr(0, equals).substr(geometry_marker.size()));
    if (part != "grid" && part != "block" && part != "smem") {
      throw Error(ExitCode::usage, textf("{}: {} is not grid, block or smem.", in_quotes(path()), in_quotes(part)));
    }
    (part == "grid" ? geometry_.grid : (part == "block" ? geometry_.block : geometry_.smem)) =
        trim(line.substr(equals + 1));
    return;
  }

  line = line.substr(0, std::min(line.find("//"), line.find("/*")));
  const std::vector<std::string> words = words_in(line);
  words_.insert(words_.end(), words.begin(), words.end());
  if (line.starts_with('#') && words.size() > 2 && words[0] == "define") {
    constants_.emplace(words[1], line.substr(line.find(words[1], line.find("define") + 6) + words[1].size()));
  } else if (equals < line.size() &&
             (std::ranges::count(words, "const") > 0 || std::ranges::count(words, "constexpr") > 0)) {
    for (const std::string& declarator : split_outside_brackets(line.substr(0, line.find(';')))) {
      const std::size_t sign = declarator.find('=');
      const std::vector<std::string> declared = words_in(declarator.substr(0, sign));
      if (sign != nowhere && !declared.empty()) constants_.emplace(declared.back(), declarator.substr(sign + 1));
    }
  }
}

bool KernelFile::takes_macro(const std::string& name) const {
  const auto declares = [&](const std::string& before, const std::string& word) {
    constexpr std::array types{"int",   "unsigned", "uint",     "long", "size_t", "auto",
                               "using", "class",    "typename", "enum", "struct"};
    return word == name && std::ranges::count(types, before) > 0;
  };
  return std::ranges::count(words_, name) > 0 && std::ranges::adjacent_find(words_, declares) == words_.end();
}

Module KernelFile::build(const std::vector<Define>& defines, int architecture, bool simulated) const {
  check_architectures(flags_, architecture);
  NvccFlags flags = flags_;
  Source source = source_;
  std::string for_entry = "\n#line 1 \"--entry\"\n";
  for (const Define& define : defines) {
    // In --entry 'add<V>' -D V=2, the template's own parameter may be called V too.
    if (std::ranges::count(words_in(entry_), define.name) > 0 && !takes_macro(define.name) &&
        std::ranges::count(words_, define.name) > 0) {
      for_entry += textf("#define {} {}\n", define.name, define.value);
    } else {
      flags.defines.push_back(define);
    }
  }
  // Taking a template's address makes the compiler instantiate it, and the PTX then gives its symbol.
  if (entry_.find('<') != nowhere)
    source.text += textf("{}__device__ auto {} = {};", for_entry, instance_variable, entry_);
  NvccBuild nvcc_build(flags);
  const SourceUnit unit = nvcc_build.add(source, Language::cuda);
  std::vector<std::string> options = device_code_options(architecture);
  options.insert(options.end(), {"-cubin", "-o", unit.stem + ".cubin"});
  const ProcessOutput output = nvcc_build.compile(unit, options);
  if (output.exit_code != 0) throw DoesNotCompile(path(), nvcc_build.diagnostics(output));

  Module module = nvcc_build.module(unit, output);
  if (simulated) add_unoptimised_build(module, nvcc_build, unit, architecture);
  module.files[path()] = source_.text;
  for (const Define& define : defines) module.constants.set(define.name, define.value);
  return module;
}

std::shared_ptr<const Module> KernelFile::compile(const std::vector<Define>& defines, int architecture,
                                                  bool simulated) const {
  CacheKey key = flags_.as_typed;
  key.insert(key.end(), {std::to_string(architecture), simulated ? "simulated" : "", path(), source_.text, entry_,
                         join(flags_.include_folders, "\n")});
  for (const Define& define : defines) key.insert(key.end(), {define.name, define.value});
  return recent_module(key, [&] { return build(defines, architecture, simulated); });
}

Kernel KernelFile::choose(const std::shared_ptr<const Module>& module, const Problem& problem,
                          const Contract& contract) const {
  std::string entry = entry_;
  for (const ptx::Variable& variable : ptx::parse(module->ptx, ptx::Bodies::skip).variables) {
    if (variable.name == instance_variable && !variable.relocations.empty()) entry = variable.relocations[0].name;
  }
  std::vector<std::string> all;
  std::vector<std::string> named;
  std::vector<const KernelInfo*> suitable;
  for (const KernelInfo& kernel : module->kernels) {
    all.push_back(demangle(kernel.name).name);
    if (!entry.empty() && !is_named(kernel, entry)) continue;
    named.push_back("  found:     " + signature_of(kernel));
    if (keeps_contract(kernel, problem, contract)) suitable.push_back(&kernel);
  }
  if (suitable.size() == 1) return {module, suitable.front()->name};

  const auto refuse = [&](const std::string& problem_text) {
    return Error(ExitCode::usage, path() + " " + problem_text);
  };
  if (all.empty()) throw refuse("has no kernel. If it has a template, name an instance, as in --entry 'kernel<16>'.");
  if (named.empty())
    throw refuse(textf("has no kernel named {}. Try --entry {}.", in_quotes(entry_), join_in_prose(all, "or")));
  if (suitable.empty()) {
    throw refuse(textf("has no kernel with the right signature.\n  expected:  {}\n{}",
                       expected_signature(problem, contract), join(named, "\n")));
  }
  std::vector<std::string> choices(suitable.size());
  std::ranges::transform(suitable, choices.begin(),
                         [](const KernelInfo* kernel) { return demangle(kernel->name).name; });
  throw refuse(textf("has {} that would do. Choose with --entry {}.", counted(std::ssize(choices), "kernel"),
                     join_in_prose(choices, "or")));
}

}  // namespace cudalab::user
