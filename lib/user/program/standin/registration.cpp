// What the code that nvcc generates calls before main, to tell the runtime of its kernels and variables.

#include <algorithm>

#include "device/interface/owners.hpp"
#include "user/program/standin/allocation.hpp"

using namespace cudalab;
using namespace cudalab::standin;

namespace {

// A handle is a unit's number, counted from one.
const std::shared_ptr<LoadedModule>& module_of(void** handle) {
  return runtime().modules.at(address_of(static_cast<void*>(handle)) - 1);
}

}  // namespace

extern "C" {

// Units register in the order in which they were linked, which is the order in the setup.
void** __cudaRegisterFatBinary(void* /*binary*/) {
  Runtime& state = runtime();
  const std::vector<journal::CompiledUnit>& units = state.journal.setup().units;
  if (state.modules.size() == units.size())
    state.give_up("the program loads device code that cudalab did not compile.");
  const journal::CompiledUnit& unit = units[state.modules.size()];
  Module module{.source = unit.source,
                .ptx = unit.ptx,
                .cubin = unit.cubin,
                .kernels = unit.kernels,
                .unoptimised = unit.unoptimised};
  for (const Source& file : unit.files) module.files[file.name] = file.text;
  state.modules.push_back(
      std::make_shared<LoadedModule>(LoadedModule{{std::make_shared<const Module>(std::move(module))}}));
  return host_pointer<void*>(state.modules.size());
}

void __cudaRegisterFatBinaryEnd(void** /*handle*/) {}
void __cudaUnregisterFatBinary(void** /*handle*/) {}
char __cudaInitModule(void** /*handle*/) { return 1; }

void __cudaRegisterFunction(void** handle, const char* on_host, char* /*on_device*/, const char* name,
                            int /*thread_limit*/, uint3* /*thread*/, uint3* /*block*/, dim3* /*block_size*/,
                            dim3* /*grid_size*/, int* /*warp*/) {
  const std::shared_ptr<const Module>& module = module_of(handle)->on(0);
  if (std::ranges::count(module->kernels, std::string(name), &KernelInfo::name) == 0) return;
  const Kernel kernel(module, name);
  const std::int64_t limit = runtime().spec().shared_bytes_per_block - kernel.info().static_shared_bytes;
  runtime().functions.emplace(on_host, Function{module_of(handle), kernel, limit});
}

void __cudaRegisterVar(void** handle, char* on_host, char* /*on_device*/, const char* name, int /*external*/,
                       size_t /*bytes*/, int /*constant*/, int /*global*/) {
  runtime().variables[on_host] = {module_of(handle), name};
}

// The host reaches a managed variable through a pointer, and names it by what that points to.
void __cudaRegisterManagedVar(void** handle, void** pointer, char* /*on_device*/, const char* name, int /*external*/,
                              size_t /*bytes*/, int /*constant*/, int /*global*/) {
  query("registering a managed variable", [&](Runtime& state) {
    const std::optional<Allocation> variable = state.simulator->find_symbol(module_of(handle)->on(0), name);
    require(variable.has_value(), cudaErrorInvalidSymbol);
    module_of(handle)->shared = true;
    share_with_host(state, {variable->address, variable->bytes, MemoryKind::managed}, true);
    *pointer = host_pointer<void>(variable->address);
    state.variables[*pointer] = {module_of(handle), name};
  });
}
}
