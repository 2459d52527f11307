// Loading PTX as a module or a library, and launching from it, through the driver's calls or the runtime's.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "compile/ptx/parser.hpp"
#include "core/files.hpp"
#include "core/process.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/interface/owners.hpp"
#include "user/program/standin/driver/driver.hpp"
#include "user/program/standin/work.hpp"

namespace cudalab::standin {
namespace {

constexpr std::int64_t max_ptx_bytes = 256 * mib;

Handles<void*, LoadedModule>& loaded() {
  static auto* const all = new Handles<void*, LoadedModule>;
  return *all;
}

// The program's buffer for the assembler's complaints. The option that gives its size also takes the length written.
struct ErrorLog {
  char* text = nullptr;
  void** size = nullptr;

  template <class Option>
  ErrorLog(const Option* options, void** values, unsigned count) {
    for (unsigned at = 0; at < count; ++at) {
      if (static_cast<int>(options[at]) == CU_JIT_ERROR_LOG_BUFFER) text = static_cast<char*>(values[at]);
      if (static_cast<int>(options[at]) == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) size = &values[at];
    }
  }
  ErrorLog() = default;

  void write(const std::string& message) const {
    if (text == nullptr || size == nullptr || *size == nullptr) return;
    std::snprintf(text, static_cast<unsigned>(address_of(*size)), "%s", message.c_str());
    *size = host_pointer<void>(std::strlen(text));
  }
};

// Like the driver, this has the real assembler check the PTX. That also gives each kernel's registers.
Module assemble(const Runtime& state, const std::string& name, const std::string& text, const ErrorLog& log) {
  if (text.starts_with("\177ELF") || text.starts_with("\x50\xED\x55\xBA") || text.starts_with("\xB1\x43\x62\x46"))
    state.give_up(
        "the program loads machine code, and the simulator runs only PTX. Give it the output of nvcc -ptx or "
        "of nvrtcGetPTX.");
  const TemporaryFolder folder;
  write_file(folder.file("module.ptx"), text);
  std::string target = textf("sm_{}", state.spec().architecture);
  if (text.find(textf(".target {}a", target)) != std::string::npos) target += 'a';
  const ProcessOutput output = run_process({state.journal.folder() + "/cudalab_ptxas", "-v", "-lineinfo", "-arch",
                                            target, "-o", "module.cubin", "module.ptx"},
                                           {"LC_ALL=C"}, folder.path());
  log.write(output.exit_code != 0 ? output.err : "");
  require(text.find(".version") != std::string::npos, cudaErrorInvalidKernelImage, "the image is not PTX");
  require(output.exit_code == 0,
          output.err.find("Unsupported .version") != std::string::npos ? cudaErrorUnsupportedPtxVersion
                                                                       : cudaErrorInvalidPtx,
          printable(split(output.err, '\n').front()));
  return {.source = name,
          .ptx = text,
          .cubin = read_file(folder.file("module.cubin"), max_ptx_bytes),
          .kernels = read_kernels(text, output.out + output.err)};
}

// A kernel's handle, of whichever type, is the address of its KernelInfo.
void* load(Runtime& state, const std::string& name, const std::string& text, const ErrorLog& log) {
  const auto module = std::make_shared<const Module>(assemble(state, name, text, log));
  const auto owner = std::make_shared<LoadedModule>(LoadedModule{{module}});
  for (const KernelInfo& info : module->kernels) {
    state.functions.insert_or_assign(
        &info, Function{owner, {module, info.name}, state.spec().shared_bytes_per_block - info.static_shared_bytes});
  }
  return loaded().add(owner);
}

template <class Handle>
auto loading_text(Handle* handle, const void* text, ErrorLog log) {
  return [=](Runtime& state) {
    require(handle != nullptr && text != nullptr);
    *handle = static_cast<Handle>(load(state, "PTX", static_cast<const char*>(text), log));
  };
}

template <class Handle>
auto loading_file(Handle* handle, const char* path, ErrorLog log) {
  return [=](Runtime& state) {
    require(handle != nullptr && path != nullptr);
    std::error_code ignored;
    require(std::filesystem::is_regular_file(path, ignored), cudaErrorFileNotFound, "there is no " + in_quotes(path));
    *handle = static_cast<Handle>(load(state, printable(path), read_file(path, max_ptx_bytes), log));
  };
}

auto unloading(void* handle) {
  return [=](Runtime& state) {
    for (const KernelInfo& info : loaded().at(handle).on(0)->kernels) state.functions.erase(&info);
    loaded().remove(handle);
  };
}

template <class Handle>
auto finding_kernel(Handle* kernel, void* handle, const char* name) {
  return [=](Runtime& /*state*/) {
    require(name != nullptr);
    const std::vector<KernelInfo>& kernels = loaded().at(handle).on(0)->kernels;
    const auto found = std::ranges::find(kernels, name, &KernelInfo::name);
    require(found != kernels.end(), cudaErrorSymbolNotFound,
            textf("the module has no kernel {}. Without extern \"C\", a kernel's name is mangled", in_quotes(name)));
    give(kernel, host_pointer<void>(address_of(&*found)));
  };
}

template <class Pointer>
auto finding_variable(Pointer* pointer, size_t* bytes, void* handle, const char* name) {
  return [=](Runtime& state) {
    require(name != nullptr);
    const auto variable = state.simulator->find_symbol(loaded().at(handle).on(current_device()), name);
    require(variable.has_value(), cudaErrorSymbolNotFound, textf("the module has no variable {}", in_quotes(name)));
    if (pointer != nullptr) *pointer = std::bit_cast<Pointer>(variable->address);
    if (bytes != nullptr) *bytes = static_cast<size_t>(variable->bytes);
  };
}

// In `extra`, the arguments come in one buffer, each aligned as its parameter is declared.
std::vector<void*> unpack_arguments(Runtime& state, CUfunction handle, void** extra) {
  std::byte* buffer = nullptr;
  std::size_t size = 0;
  for (; *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (address_of(*extra) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT) buffer = static_cast<std::byte*>(extra[1]);
    if (address_of(*extra) == CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT) size = *static_cast<const size_t*>(extra[1]);
  }
  const Kernel& kernel = find_function(state, handle).kernel;
  std::vector<void*> arguments;
  std::int64_t offset = 0;
  for (const ptx::Function& function : ptx::parse(kernel.module()->ptx, ptx::Bodies::skip).functions) {
    if (function.name != kernel.info().name || !function.is_defined) continue;
    for (const ptx::Variable& parameter : std::span(function.variables).first(function.parameter_count)) {
      offset = round_up(offset, parameter.alignment);
      require(buffer != nullptr && static_cast<std::size_t>(offset + parameter.bytes) <= size, cudaErrorInvalidValue,
              "the buffer of arguments is too small for the kernel's parameters");
      arguments.push_back(buffer + offset);
      offset += parameter.bytes;
    }
  }
  return arguments;
}

}  // namespace
}  // namespace cudalab::standin

using namespace cudalab;
using namespace cudalab::standin;

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) { return perform(__func__, loading_file(module, path, {})); }
CUresult cuModuleLoadData(CUmodule* module, const void* text) {
  return perform(__func__, loading_text(module, text, {}));
}
CUresult cuModuleLoadDataEx(CUmodule* module, const void* text, unsigned count, CUjit_option* options, void** values) {
  return perform(__func__, loading_text(module, text, {options, values, count}));
}
CUresult cuModuleUnload(CUmodule module) { return perform(__func__, unloading(module)); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return perform(__func__, finding_kernel(function, module, name));
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return perform(__func__, finding_variable(address, bytes, module, name));
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* text, CUjit_option* options, void** values, unsigned count,
                           CUlibraryOption* /*more*/, void** /*more_values*/, unsigned /*more_count*/) {
  return perform(__func__, loading_text(library, text, {options, values, count}), Needs::initialisation);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options, void** values,
                               unsigned count, CUlibraryOption* /*more*/, void** /*more_values*/,
                               unsigned /*more_count*/) {
  return perform(__func__, loading_file(library, path, {options, values, count}), Needs::initialisation);
}
CUresult cuLibraryUnload(CUlibrary library) { return perform(__func__, unloading(library), Needs::initialisation); }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return perform(__func__, finding_kernel(kernel, library, name), Needs::initialisation);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return perform(__func__, finding_variable(address, bytes, library, name));
}
CUresult cuKernelGetFunction(CUfunction* function, CUkernel kernel) {
  return perform(__func__, [&](Runtime&) { give(function, reinterpret_cast<CUfunction>(kernel)); });
}

#if CUDART_VERSION >= 12080
cudaError_t cudaLibraryLoadData(cudaLibrary_t* library, const void* text, cudaJitOption* options, void** values,
                                unsigned count, cudaLibraryOption* /*more*/, void** /*more_values*/,
                                unsigned /*more_count*/) {
  return call(__func__, loading_text(library, text, {options, values, count}));
}
cudaError_t cudaLibraryLoadFromFile(cudaLibrary_t* library, const char* path, cudaJitOption* options, void** values,
                                    unsigned count, cudaLibraryOption* /*more*/, void** /*more_values*/,
                                    unsigned /*more_count*/) {
  return call(__func__, loading_file(library, path, {options, values, count}));
}
cudaError_t cudaLibraryUnload(cudaLibrary_t library) { return call(__func__, unloading(library)); }
cudaError_t cudaLibraryGetKernel(cudaKernel_t* kernel, cudaLibrary_t library, const char* name) {
  return call(__func__, finding_kernel(kernel, library, name));
}
cudaError_t cudaLibraryGetGlobal(void** pointer, size_t* bytes, cudaLibrary_t library, const char* name) {
  return call(__func__, finding_variable(pointer, bytes, library, name));
}
#endif

cudaError_t cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return call(__func__, [&](Runtime& state) {
    find_function(state, function);
    give(kernel, host_pointer<void>(address_of(function)));
  });
}
cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return cudaGetKernel(reinterpret_cast<cudaKernel_t*>(handle), function);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream stream, void** arguments,
                        void** extra) {
  std::vector<void*> unpacked;
  if (extra != nullptr) {
    const CUresult result = perform(__func__, [&](Runtime& state) {
      require(arguments == nullptr, cudaErrorInvalidValue, "the arguments are given in both ways");
      unpacked = unpack_arguments(state, function, extra);
    });
    if (result != CUDA_SUCCESS) return result;
  }
  return forward(__func__, [&] {
    return cudaLaunchKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                            extra != nullptr ? unpacked.data() : arguments, shared_bytes, stream);
  });
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                   CUstream stream, void** arguments) {
  return forward(__func__, [&] {
    return cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, arguments,
                                       shared_bytes, stream);
  });
}

// The two kinds of attribute are laid out alike.
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void** extra) {
  if (config == nullptr || extra != nullptr) return CUDA_ERROR_INVALID_VALUE;
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  const cudaLaunchConfig_t same{{config->gridDimX, config->gridDimY, config->gridDimZ},
                                {config->blockDimX, config->blockDimY, config->blockDimZ},
                                config->sharedMemBytes,
                                config->hStream,
                                reinterpret_cast<cudaLaunchAttribute*>(config->attrs),
                                config->numAttrs};
  return forward(__func__, [&] { return cudaLaunchKernelExC(&same, function, arguments); });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  cudaFuncAttributes all{};
  const CUresult result = forward(__func__, [&] { return cudaFuncGetAttributes(&all, function); });
  if (result != CUDA_SUCCESS) return result;
  std::map<CUfunction_attribute, std::int64_t> values{
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, all.maxThreadsPerBlock},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, all.sharedSizeBytes},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, all.localSizeBytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, all.numRegs},
      {CU_FUNC_ATTRIBUTE_PTX_VERSION, all.ptxVersion},
      {CU_FUNC_ATTRIBUTE_BINARY_VERSION, all.binaryVersion},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, all.maxDynamicSharedSizeBytes},
      {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, all.preferredShmemCarveout}};
  return perform(__func__, [&](Runtime&) { give(value, values[attribute]); });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return forward(__func__,
                 [&] { return cudaFuncSetAttribute(function, static_cast<cudaFuncAttribute>(attribute), value); });
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache preference) {
  return forward(__func__, [&] { return cudaFuncSetCacheConfig(function, static_cast<cudaFuncCache>(preference)); });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return forward(
      __func__, [&] { return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes); });
}
}
