#include "compile/nvcc/nvcc_build.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "compile/nvcc/nvcc_cache.hpp"
#include "compile/nvcc/older_cuda.hpp"
#include "compile/nvrtc/compiler.hpp"
#include "compile/ptx/parser.hpp"
#include "compile/toolkit.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t max_ptx_bytes = 1024 * mib;
constexpr std::size_t max_diagnostic_lines = 60;

// The text of a file of options for the host compiler.
std::string response_file(const std::vector<std::string>& options) {
  std::string text;
  for (std::string option : options) {
    replace_all(option, "\\", "\\\\");
    replace_all(option, "\"", "\\\"");
    text += textf("\"{}\"\n", option);
  }
  return text;
}

std::string find_nvcc() {
  if (const auto nvcc = find_toolkit_program("nvcc")) return fs::absolute(*nvcc);
  throw Error(ExitCode::unavailable,
              "compiling your own code needs nvcc, which was not found. Install the CUDA Toolkit's compiler, and put "
              "it on PATH or set CUDA_HOME.");
}

// The macros that choose among what the toolkit's and the system's headers offer. They are defined ahead of those
// headers, as by nvcc itself. Others come after, so that -DN=1000 cannot break a header that has an N of its own.
bool steers_headers(const std::string& name) {
  return name.starts_with('_') || name.starts_with("CUDA") || name == "NDEBUG";
}

// nvcc reads this after its own headers and before the user's file.
std::string prelude(const NvccFlags& flags) {
  std::string text;
  for (const Define& define : flags.defines) {
    if (!steers_headers(define.name)) text += textf("#define {} {}\n", define.name, define.value);
  }
  for (const std::string& name : flags.undefines) {
    if (!steers_headers(name)) text += textf("#undef {}\n", name);
  }
  return text;
}

bool is_folder(const std::string& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

// A toolkit from PyPI comes without its libraries, unless they are asked for.
std::string advice_on_library(const std::string& diagnostics) {
  for (const char* library : {"cublas", "curand"}) {
    if (diagnostics.find(textf("fatal error: {}", library)) != std::string::npos)
      return textf("\nThis toolkit lacks that library. With cudalab's wheel, install its extra `{}`.", library);
  }
  return "";
}

}  // namespace

DoesNotCompile::DoesNotCompile(const std::string& path, const std::string& diagnostics)
    : Error(ExitCode::usage, textf("{} does not compile:\n{}{}", path, diagnostics, advice_on_library(diagnostics))) {}

std::string DoesNotCompile::first_error() const {
  const std::vector<std::string> lines = split(what(), '\n');
  const auto is_error = [](const std::string& line) {
    return line.find(" error") != std::string::npos || line.find(" fatal") != std::string::npos;
  };
  const auto found = std::find_if(lines.begin() + 1, lines.end(), is_error);
  return std::string(reason_start) + (found != lines.end() ? *found : lines.back());
}

NvccBuild::NvccBuild(NvccFlags flags, std::optional<double> timeout_seconds)
    : flags_(std::move(flags)), timeout_seconds_(timeout_seconds), nvcc_(find_nvcc()), names_{folder_.path()} {
  std::string first_lines = prelude(flags_);
  names_.renamings.emplace_back("./cudalab_defines.h", "-D");
  names_.renamings.emplace_back("cudalab_defines.h", "-D");
  for (const std::string& folder : flags_.include_folders) {
    if (!is_folder(folder)) throw Error(ExitCode::usage, textf("-I {} is not a folder.", in_quotes(folder)));
    include_links_.push_back(add_folder(folder));
  }
  for (const std::string& folder : flags_.system_folders) system_links_.push_back(add_folder(folder));
  for (const fs::path header : flags_.first_includes) {
    const bool is_here = access(header.c_str(), R_OK) == 0;
    const fs::path staged = is_here ? add_folder(header.parent_path()) / header.filename() : header;
    first_lines += textf("#include \"{}\"\n", staged.string());
  }
  for (const Source& header : flags_.own_headers) write_file(file("cudalab_headers/" + header.name), header.text);
  if (!flags_.own_headers.empty()) include_links_.emplace_back("cudalab_headers");
  names_.renamings.emplace_back("cudalab_headers/", "");
  shared_names_ = names_.renamings;
  write_file(file("cudalab_defines.h"), first_lines);
  write_older_headers(folder_.path());
  link("cudalab_toolkit", toolkit_library_folder());
  if (!flags_.host_compiler.empty()) choose_host_compiler();
}

// nvcc tells a compiler's kind by its name.
void NvccBuild::choose_host_compiler() {
  std::string path = flags_.host_compiler;
  if (is_folder(path)) path += "/g++";
  if (path.find('/') == std::string::npos) path = find_on_path(path).value_or("");
  if (access(path.c_str(), X_OK) != 0) {
    throw Error(ExitCode::unavailable,
                textf("-ccbin {} names no compiler. Leave it out to use g++.", in_quotes(flags_.host_compiler)));
  }
  const bool is_clang = fs::path(path).filename().string().find("clang") != std::string::npos;
  const std::string name = is_clang ? "cudalab_host/clang++" : "cudalab_host/g++";
  std::error_code ignored;
  fs::create_directory(file("cudalab_host"), ignored);
  link(name, path);
  host_compiler_ = {"-ccbin", name};
  flags_.host_compiler = path;
}

void NvccBuild::link(const std::string& name, const std::string& target) const {
  std::error_code problem;
  fs::create_symlink(target.empty() ? fs::current_path() : fs::absolute(target), file(name), problem);
  if (problem) {
    throw Error(ExitCode::unavailable, textf("cannot make a link in {}: {}. Set TMPDIR to another folder.",
                                             in_quotes(folder_.path()), problem.message()));
  }
}

std::string NvccBuild::add_folder(const std::string& folder) {
  std::string name = textf("{}{}", SourceNames::link_prefix, names_.renamings.size());
  link(name, folder);
  names_.renamings.emplace_back(name + "/", folder.empty() || folder.ends_with('/') ? folder : folder + "/");
  return name;
}

SourceUnit NvccBuild::add(const Source& source, Language language) {
  constexpr std::array extensions{"cu", "cpp", "c"};
  SourceUnit unit{.source = source, .language = language, .stem = textf("cudalab_unit_{}", sources_.size())};
  unit.path =
      textf("{}/{}.{}", SourceNames::copies_folder, unit.stem, extensions.at(static_cast<std::size_t>(language)));
  unit.folders = {add_folder(fs::path(source.name).parent_path())};
  write_file(file(unit.path), source.text + "\n");
  names_.renamings.emplace_back(unit.path, source.name);
  unit.names = {names_.renamings.end() - 2, names_.renamings.end()};
  sources_.push_back(source);
  return unit;
}

SourceUnit NvccBuild::add_combined(const std::vector<SourceUnit>& parts) const {
  SourceUnit unit{.source = parts.at(0).source, .stem = "cudalab_combined", .path = "cudalab_combined.cu"};
  std::string text;
  for (const SourceUnit& part : parts) {
    text += textf("#include \"{}\"\n", part.path);
    unit.folders.push_back(part.folders.at(0));
    unit.names.insert(unit.names.end(), part.names.begin(), part.names.end());
  }
  write_file(file(unit.path), text);
  return unit;
}

// The host compiler reads these from a file, with no shell between. The maps make __FILE__ the user's name.
std::string NvccBuild::host_options(const SourceUnit& unit) const {
  std::vector<std::string> options = flags_.for_host_compiler;
  for (const Define& define : flags_.defines) {
    if (steers_headers(define.name)) options.push_back(textf("-D{}={}", define.name, define.value));
  }
  for (const std::string& name : flags_.undefines) options.push_back("-U" + name);
  for (const std::string& folder : unit.folders) options.push_back("-iquote" + folder);
  for (const std::string& folder : system_links_) options.push_back("-isystem" + folder);
  for (const Renamings* names : {&shared_names_, &unit.names}) {
    for (const auto& [ours, users] : *names) {
      // The option has no way to escape an equals sign.
      if (users.find('=') == std::string::npos) options.push_back(textf("-fmacro-prefix-map={}={}", ours, users));
    }
  }
  return response_file(options);
}

ProcessOutput NvccBuild::compile(const SourceUnit& unit, std::vector<std::string> options) const {
  const std::string for_host = host_options(unit);
  write_file(file(unit.stem + ".options"), for_host);

  const bool unoptimised = std::ranges::count(options, "-G") > 0;
  for (const std::string& option : flags_.for_nvcc) {
    if (unoptimised && (option.starts_with("-dopt") || option.starts_with("--dopt"))) continue;
    if (option == "-G") std::erase(options, "-lineinfo");  // which it implies
    if (unit.language != Language::c || !option.starts_with("-std=")) options.push_back(option);
  }
  for (const std::string& folder : include_links_) options.push_back("-I" + folder);
  if (unit.language == Language::cuda) options.insert(options.end(), {"--extended-lambda", "--expt-relaxed-constexpr"});
  options.insert(options.end(), {"-Xcompiler", textf("@{}.options", unit.stem), "-include", "cudalab_defines.h", "-MD",
                                 "-MF", unit.stem + ".d", unit.path});

  CacheKey key = options;
  key.insert(key.end(), {for_host, prelude(flags_), unit.source.text, identity_of_file(flags_.host_compiler)});
  SearchPath search{folder_.path(), unit.folders};
  for (const auto* links : {&include_links_, &system_links_})
    search.include_folders.insert(search.include_folders.end(), links->begin(), links->end());
  return compile_or_restore(nvcc_, key, search, unit.stem, [&] {
    if (unit.language == Language::c) return nvcc(options);
    return compile_leniently([&](const auto& tried) { return nvcc(tried); }, options, unit.path);
  });
}

ProcessOutput NvccBuild::link_objects(std::vector<std::string> arguments) const {
  std::vector<std::string> options = flags_.for_host_compiler;
  for (const std::string& option : flags_.for_linker) options.insert(options.end(), {"-Xlinker", option});
  for (const std::string& folder : flags_.library_folders) {
    const std::string whole = fs::absolute(folder);
    options.push_back("-L" + whole);
    // The toolkit's stubs are for linking against, and cannot run.
    if (whole.find("/stubs") == std::string::npos) options.insert(options.end(), {"-Xlinker", "-rpath=" + whole});
  }
  write_file(file("cudalab_link.options"), response_file(options));
  for (std::string& argument : arguments) {
    if (argument.starts_with("-l")) argument = link_option(argument.substr(2));
  }
  // The nvcc of NVIDIA's Python packages looks for its libraries in lib64, and they are in lib.
  arguments.insert(arguments.end(), {"-Xcompiler", "@cudalab_link.options", "-Lcudalab_toolkit"});
  if (std::ranges::count(flags_.for_nvcc, "--allow-unsupported-compiler") > 0)
    arguments.emplace_back("--allow-unsupported-compiler");
  return nvcc(arguments);
}

ProcessOutput NvccBuild::nvcc(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), host_compiler_.begin(), host_compiler_.end());
  arguments.insert(arguments.begin(), {nvcc_, "-Wno-deprecated-gpu-targets"});
  // Messages in English, because some of them are read here.
  ProcessOutput output = run_process(arguments, {"TMPDIR=.", "LC_ALL=C"}, folder_.path(), timeout_seconds_);
  if (output.timed_out) output.err += "error: compiling took longer than --timeout.\n";
  for (const char* words : {"gcc: No such file", "g++: No such file", "cannot execute 'cc1plus'"}) {
    if (output.exit_code != 0 && output.err.find(words) != std::string::npos)
      throw Error(ExitCode::unavailable, "nvcc needs a C++ compiler for the host, and found none. Install g++.");
  }
  return output;
}

std::string NvccBuild::ptx(const SourceUnit& unit, std::map<std::string, std::string>& files) const {
  return ptx::rename_files(read_file(file(unit.stem + ".ptx"), max_ptx_bytes), [&](const std::string& path) {
    std::optional<Source> source = names_.source_at(path);
    if (!source) return path;
    files[source->name] = std::move(source->text);
    return source->name;
  });
}

Module NvccBuild::module(const SourceUnit& unit, const ProcessOutput& output) const {
  Module module{.source = unit.source.name};
  module.ptx = ptx(unit, module.files);
  module.cubin = read_file(file(unit.stem + ".cubin"), max_ptx_bytes);
  module.kernels = read_kernels(module.ptx, output.out + output.err);
  return module;
}

std::string NvccBuild::diagnostics(const ProcessOutput& output) const {
  std::vector<std::string> lines;
  for (std::string& line : split(names_.with_users_names(output.err + output.out), '\n')) {
    const bool is_statistic = line.starts_with("ptxas info") || line.find("bytes stack frame,") != line.npos;
    if (is_statistic || trim(line).empty() || line.starts_with("Remark: The warnings can be suppressed")) continue;
    std::ranges::replace(line, '\t', ' ');
    lines.push_back(printable(line));
  }
  // Errors matter more than the warnings that come before them.
  const auto first_error =
      std::ranges::find_if(lines, [](const auto& line) { return line.find("error") != line.npos; });
  if (lines.size() > max_diagnostic_lines && first_error != lines.end()) lines.erase(lines.begin(), first_error);
  if (lines.size() > max_diagnostic_lines) {
    const auto more = static_cast<std::int64_t>(lines.size() - max_diagnostic_lines);
    lines.resize(max_diagnostic_lines);
    lines.push_back(textf("... and {}", counted(more, "more line")));
  }
  return join(lines, "\n");
}

std::vector<std::string> device_code_options(int architecture) {
  if (!can_compile_for(architecture)) {
    throw Error(ExitCode::unavailable, textf("CUDA {} cannot compile for compute capability {}.{}.", toolkit_version(),
                                             architecture / 10, architecture % 10));
  }
  const std::string number = architecture_name(architecture).substr(3);
  return {"-gencode", textf("arch=compute_{0},code=sm_{0}", number), "-lineinfo", "-Xptxas", "-v", "--keep"};
}

}  // namespace cudalab
