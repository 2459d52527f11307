#include "user/program/run/executable.hpp"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "compile/nvcc/removed_shared.hpp"
#include "compile/toolkit.hpp"
#include "core/error.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"

namespace cudalab::user {
namespace {

namespace fs = std::filesystem;

constexpr auto nowhere = std::string::npos;

struct Library {
  std::string_view prefix;  // of its functions
  const char* option;
};

// The longer prefix comes first.
constexpr std::array<Library, 14> libraries{{{"cublasLt", "-lcublasLt"},
                                             {"cublas", "-lcublas"},
                                             {"cufft", "-lcufft"},
                                             {"curand", "-lcurand"},
                                             {"cusparse", "-lcusparse"},
                                             {"cusolver", "-lcusolver"},
                                             {"cudnn", "-lcudnn"},
                                             {"nvrtc", "-lnvrtc"},
                                             {"nccl", "-lnccl"},
                                             {"nvml", "-lnvidia-ml"},
                                             {"nvjpeg", "-lnvjpeg"},
                                             {"nvJitLink", "-lnvJitLink"},
                                             {"cutensor", "-lcutensor"},
                                             {"cupti", "-lcupti"}}};

// Null for a name that is none of NVIDIA's, and empty for one of the runtime's.
const char* library_of(const std::string& function) {
  for (const Library& library : libraries) {
    if (function.starts_with(library.prefix)) return library.option;
  }
  const auto starts = [&](std::string_view prefix) {
    return function.size() > prefix.size() && function.starts_with(prefix) &&
           std::isupper(function[prefix.size()]) != 0;
  };
  if (starts("cuda") || starts("__cuda")) return "";
  return starts("cu") ? "-lcuda" : nullptr;
}

// Whether a library that the user named is to be left out: nvcc links the runtime itself, NVTX is only headers now, and
// the stand-in takes the place of the rest of NVIDIA's, but for NVRTC, which needs no GPU.
bool is_supplied(const std::string& library, bool simulated) {
  if (library.starts_with("cudart") || library == "cudadevrt") return true;
  if (library == "nvToolsExt") return !toolkit_version().starts_with("12.");
  const auto is_it = [&](const Library& known) { return library.starts_with(known.prefix); };
  if (library == "nvrtc") return false;
  return simulated && (library == "cuda" || library == "nvidia-ml" || std::ranges::any_of(libraries, is_it));
}

std::vector<std::string> undefined_names(std::string_view linkers_messages) {
  constexpr std::string_view marker = "undefined reference to `";
  std::vector<std::string> names;
  for (const std::string& line : split(linkers_messages, '\n')) {
    const std::size_t at = line.find(marker);
    if (at != nowhere) names.push_back(line.substr(at + marker.size(), line.rfind('\'') - at - marker.size()));
  }
  return names;
}

// Those of NVIDIA's functions that the linker could not find.
std::set<std::string> missing_functions(const ProcessOutput& output) {
  std::set<std::string> names;
  for (const std::string& name : undefined_names(output.err)) {
    if (is_identifier(name) && library_of(name) != nullptr) names.insert(name);
  }
  return names;
}

bool mentions(const std::vector<ProcessOutput>& outputs, std::string_view words) {
  return std::ranges::any_of(
      outputs, [&](const ProcessOutput& output) { return (output.err + output.out).find(words) != nowhere; });
}

// A C++ file with kernels in it is taken for CUDA, whatever it is called.
std::optional<Language> language_of(const Source& source, const NvccFlags& flags) {
  const std::string extension = lower_case(fs::path(source.name).extension().string());
  if (extension == ".h" || extension == ".hpp" || extension == ".cuh") return std::nullopt;
  if (flags.all_cuda || extension == ".cu" || source.text.find("<<<") != nowhere ||
      source.text.find("__global__") != nowhere)
    return Language::cuda;
  return extension == ".c" ? Language::c : Language::cpp;
}

}  // namespace

DoesNotLink::DoesNotLink(const std::string& diagnostics)
    : Error(ExitCode::usage, "the program does not link:\n" + diagnostics) {}

std::string DoesNotLink::undefined() const {
  const std::vector<std::string> names = undefined_names(what());
  return names.empty() ? "" : names.front();
}

std::string companion_library(const std::string& name) {
  std::error_code ignored;
  const fs::path folder = fs::canonical("/proc/self/exe", ignored).parent_path();
  const std::string file = textf("lib/cudalab/libcudalab_{}.so", name);
  for (const fs::path& root : {folder, folder.parent_path()}) {
    if (fs::exists(root / file, ignored)) return root / file;
  }
  throw Error(ExitCode::unavailable, textf("{} is missing. Install cudalab with cmake --install or from a package.",
                                           (folder.parent_path() / file).string()));
}

Executable::Executable(const ProgramFiles& files, int architecture, bool simulated)
    : nvcc_build_(files.flags, files.timeout_seconds),
      architecture_(architecture),
      simulated_(simulated),
      product_(files.product),
      relocatable_(files.flags.relocatable && !simulated) {
  check_architectures(files.flags, architecture);
  for (const std::string& path : files.paths) {
    const Source source = read_user_source(path);
    uses_openmp_ = uses_openmp_ || source.text.find("<omp.h>") != nowhere;
    if (const auto language = language_of(source, files.flags)) units_.push_back(nvcc_build_.add(source, *language));
  }
  if (units_.empty()) throw Error(ExitCode::usage, "only headers were given. Name the .cu file that has main.");
  for (const Source& source : files.own_c_files) units_.push_back(nvcc_build_.add(source, Language::c));

  std::vector<ProcessOutput> outputs = compile_all();
  // Such device code may be in a file that is still to come.
  if (product_ == Product::objects && mentions(outputs, "Unresolved extern")) return;
  const bool launches_from_kernels = mentions(outputs, "requires separate compilation");
  // Device code that reaches into another file. The simulator has no linker, so there the files become one.
  if (mentions(outputs, "Unresolved extern") || mentions(outputs, "is treated as a static definition") ||
      launches_from_kernels) {
    const auto others =
        std::ranges::stable_partition(units_, [](const SourceUnit& unit) { return unit.language != Language::cuda; });
    if (simulated) {
      const SourceUnit combined = nvcc_build_.add_combined({others.begin(), others.end()});
      units_.erase(others.begin(), others.end());
      units_.push_back(combined);
    }
    relocatable_ = !simulated || launches_from_kernels;
    outputs = compile_all();
    if (simulated && mentions(outputs, "has already been")) {
      throw Error(ExitCode::unavailable,
                  textf("device code reaches across files, so the simulator compiles them as one, and then their "
                        "private names clash. Rename one of each, or use a GPU:\n{}",
                        nvcc_build_.diagnostics(outputs.back())));
    }
  }

  for (std::size_t at = 0; at < units_.size(); ++at) {
    const std::string diagnostics = nvcc_build_.diagnostics(outputs[at]);
    if (outputs[at].exit_code != 0) throw DoesNotCompile(units_[at].source.name, diagnostics);
    if (!diagnostics.empty()) warnings_ += diagnostics + "\n";
    if (units_[at].language != Language::cuda) continue;
    modules_.push_back(nvcc_build_.module(units_[at], outputs[at]));
    if (simulated && product_ != Product::objects)
      add_unoptimised_build(modules_.back(), nvcc_build_, units_[at], architecture, relocatable_);
  }
  if (product_ == Product::objects) return;
  if (simulated) {
    // An installed stand-in has Highway beside it, and looks for it there.
    for (const auto& library : fs::directory_iterator(fs::path(companion_library("standin")).parent_path()))
      nvcc_build_.link(library.path().filename(), library.path());
    // The stand-in assembles the PTX that a program loads.
    if (const auto ptxas = find_toolkit_program("ptxas")) nvcc_build_.link("cudalab_ptxas", *ptxas);
    const std::string curand = toolkit_library_folder() + "/libcurand.so.10";
    if (fs::exists(curand)) nvcc_build_.link("cudalab_curand", curand);
  }
  link();
}

std::vector<journal::CompiledUnit> Executable::units() const {
  std::vector<journal::CompiledUnit> units;
  for (const Module& module : modules_) {
    journal::CompiledUnit& unit = units.emplace_back(journal::CompiledUnit{.source = module.source,
                                                                           .ptx = module.ptx,
                                                                           .kernels = module.kernels,
                                                                           .cubin = module.cubin,
                                                                           .unoptimised = module.unoptimised});
    for (const auto& [name, text] : module.files) unit.files.push_back({name, text});
  }
  return units;
}

// The stand-in is in the program's folder, and libraries such as cuBLAS lie beside NVRTC.
std::string Executable::library_path() const {
  const std::string inherited = environment("LD_LIBRARY_PATH").value_or("");
  return textf("LD_LIBRARY_PATH={}{}{}", simulated_ ? folder() + ":" : "", toolkit_library_folder(),
               inherited.empty() ? "" : ":" + inherited);
}

std::vector<ProcessOutput> Executable::compile_all() const {
  std::vector<ProcessOutput> outputs(units_.size());
  parallel_for(std::ssize(units_), [&](std::int64_t at) {
    const SourceUnit& unit = units_[at];
    std::vector<std::string> options = device_code_options(architecture_);
    options.insert(options.end(), {"-c", "-o", unit.stem + ".o"});
    // These let a report name the line of the host's code that made a call.
    // In DWARF 5, addr2line 2.40 can give a file's first functions the wrong file.
    options.insert(options.end(), {"-Xcompiler", "-gdwarf-4,-g1,-fno-optimize-sibling-calls"});
    // Libraries in one process would otherwise share the static variables of their templates and inline functions.
    if (product_ != Product::program) options.insert(options.end(), {"-Xcompiler", "-fPIC,-fno-gnu-unique"});
    if (relocatable_) options.emplace_back("-rdc=true");
    if (uses_openmp_) options.insert(options.end(), {"-Xcompiler", "-fopenmp"});
    outputs[at] = nvcc_build_.compile(unit, options);
  });
  return outputs;
}

void Executable::link() {
  std::vector<std::string> arguments = device_code_options(architecture_);
  arguments.insert(arguments.end(), {"-o", "cudalab_program"});
  for (const SourceUnit& unit : units_) arguments.push_back(unit.stem + ".o");
  if (product_ == Product::library)
    arguments.insert(arguments.end(), {"-shared", "-Xcompiler", "-fPIC", "-Xlinker", "--no-undefined,-Bsymbolic"});
  if (uses_openmp_) arguments.emplace_back("-lgomp");
  for (const std::string& library : nvcc_build_.flags().libraries) {
    if (!is_supplied(library, simulated_)) arguments.push_back("-l" + library);
  }
  if (!relocatable_ || simulated_) arguments.emplace_back("--no-device-link");
  if (simulated_) {
    arguments.insert(arguments.end(), {"-cudart", "none", "-cudadevrt", "none", "-L.", "-lcudalab_standin"});
  }

  ProcessOutput output = nvcc_build_.link_objects(arguments);
  if (const std::set<std::string> missing = missing_functions(output); !missing.empty()) {
    // A program may name a function that it never calls, so on the simulator each fails only when it is called.
    std::string stubs = "void cudalab_lacks(const char*);\nvoid** __cudaRegisterFatBinary(void*);\n";
    for (const std::string& name : missing) {
      if (simulated_ && name.starts_with("__cudaRegisterLinkedBinary")) {  // which the device linker would have made
        stubs += textf("void {}(void (*then)(void**), void* code) {{ then(__cudaRegisterFatBinary(code)); }}\n", name);
      } else if (simulated_ && !name.starts_with("nvrtc")) {
        stubs += textf("void {0}(void) {{ cudalab_lacks(\"{0}\"); }}\n", name);
      } else if (*library_of(name) != 0) {
        arguments.emplace_back(library_of(name));
      }
    }
    write_file(nvcc_build_.file("cudalab_stubs.c"), stubs);
    if (simulated_) arguments.insert(arguments.begin(), "cudalab_stubs.c");
    output = nvcc_build_.link_objects(arguments);
  }
  if (output.exit_code == 0) return;
  // A header has included OpenMP's.
  if (output.err.find("undefined reference to `omp_") != nowhere && !std::exchange(uses_openmp_, true)) {
    static_cast<void>(compile_all());
    link();
    return;
  }
  if (output.err.find("undefined reference to `main'") != nowhere) {
    throw Error(ExitCode::usage, "the program has no main. To race a lone kernel, try cudalab matmul --kernel FILE.");
  }
  throw DoesNotLink(nvcc_build_.diagnostics(output));
}

}  // namespace cudalab::user
