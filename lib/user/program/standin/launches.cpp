// Launching kernels.

#include <algorithm>
#include <cstdio>

#include "compile/nvcc/symbols.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/sim/streams/footprint_accesses.hpp"
#include "user/program/standin/durations.hpp"
#include "user/program/standin/host_calls.hpp"
#include "user/program/standin/unwritten.hpp"
#include "user/program/standin/work.hpp"

namespace cudalab::standin {
namespace {

// What <<<...>>> says, between the push and the kernel's stub. An argument may itself launch a kernel.
struct Configuration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes = 0;
  cudaStream_t stream = nullptr;
};
thread_local std::vector<Configuration> configurations;

Shape shape_of(dim3 sides) { return {sides.x, sides.y, sides.z}; }

void check(const Runtime& state, const Function& function, const Launch& launch) {
  // CUDA 13 gave up the more telling code.
  cudaError_t error = CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;
  try {
    check_block(state.spec(), launch.block);
    check_grid(state.spec(), launch.grid);
    error = cudaErrorInvalidValue;
    if (launch.shared_bytes > function.dynamic_shared_limit) {
      throw Skip(
          textf("it asks for {} bytes of dynamic shared memory, and may have {}. cudaFuncSetAttribute raises that.",
                with_commas(launch.shared_bytes), with_commas(function.dynamic_shared_limit)));
    }
    if (resident_blocks(state.spec(), launch.kernel, launch.block.volume(), launch.shared_bytes) == 0) {
      error = cudaErrorLaunchOutOfResources;
    } else if (launch.cooperative) {
      error = cudaErrorCooperativeLaunchTooLarge;
    }
    check_launch(state.spec(), launch);
  } catch (const Skip& skip) {
    throw Refusal{error, skip.what(), launch.kernel.info().name};
  }
}

// Most hazards leave a GPU running too. These do not.
cudaError_t error_of(const Observation& observation) {
  if (observation.wild_access) return cudaErrorIllegalAddress;
  for (const Hazard& hazard : observation.hazards) {
    if (hazard.kind == HazardKind::misaligned) return cudaErrorMisalignedAddress;
    if (hazard.kind == HazardKind::no_progress) return cudaErrorLaunchTimeout;
  }
  return cudaSuccess;
}

// The one place where the simulator runs a kernel. Returns the first line of its fault, if it has one, and fills
// `accesses` even then.
std::string simulate_to_end(Runtime& state, const Launch& launch, std::vector<sim::Accesses>& accesses) {
  try {
    sim::launch_and_list_accesses(*state.simulator, launch,
                                  {.wait_for_host = [&] { return state.queue.let_host_run(); }}, accesses);
    return "";
  } catch (const KernelFault& thrown) {
    const bool asserted = thrown.cause() == KernelFault::Cause::assertion;
    std::string fault = split(thrown.what(), '\n').front();
    const bool syncs_grid = launch.kernel.module()->ptx.find("%envreg") != std::string::npos;
    if (thrown.cause() == KernelFault::Cause::trap && syncs_grid && !launch.cooperative)
      fault += " grid.sync() does that unless the kernel is launched by cudaLaunchCooperativeKernel.";
    if (asserted) std::fprintf(stderr, "%s\n", thrown.what());
    state.unseen_fault = asserted ? cudaErrorAssert : cudaErrorLaunchFailure;
    return fault;
  }
}

void warn_of_sampling(Runtime& state, const std::string& name, const Counts& counts) {
  if (state.unseen_fault != cudaSuccess || !counts.sampled() || std::exchange(state.warned_of_sampling, true)) return;
  std::fputs(
      textf("cudalab: {} is too large to simulate whole, so {} of its {} ran to the end. The program's own results are "
            "incomplete from here on; --full runs every block.\n",
            name, with_commas(counts.blocks_simulated), counted(counts.blocks_total, "block"))
          .c_str(),
      stderr);
}

void warn_of_full_buffer(Runtime& state, const sim::Work& work) {
  if (!state.printing.take_overflow()) return;
  state.note(
      textf("{} filled the buffer of printf, which keeps the last {} calls, so earlier text is lost, as on a GPU. "
            "Print less, or raise cudaLimitPrintfFifoSize with cudaDeviceSetLimit.",
            work.label.what, with_commas(static_cast<std::int64_t>(state.printing.most_calls()))),
      work.label.call, "printf");
}

Outcome run(Runtime& state, const Launch& launch, const std::string& name, sim::Work& work) {
  if (state.unseen_fault != cudaSuccess) return {};
  const journal::LaunchBegan began{launch.grid,
                                   launch.block,
                                   launch.kernel.info(),
                                   launch.shared_bytes,
                                   {.device = work.device, .stream = work.stream}};
  const auto begin_row = [&] {
    state.journal.append(began);
    work.launch = ++state.launches_recorded;
  };
  if (state.journal.reserve_result()) begin_row();

  Outcome outcome;
  const Elapsed elapsed;
  note_touched_pages(state);
  state.estimate.start(name);
  std::string fault;
  predict::Forecast forecast = state.predictor->launch(launch, [&] {
    fault = simulate_to_end(state, launch, outcome.accesses);
    return state.simulator->last_counts();
  });
  if (!fault.empty()) forecast = {};
  state.estimate.finish();
  outcome.cost = launch_cost(state, forecast, elapsed.ms());

  const Observation observation = state.simulator->take_observations().back();
  if (fault.empty()) state.unseen_fault = error_of(observation);
  if (work.launch == 0 && (!observation.hazards.empty() || !fault.empty()) && state.journal.reserve_failure())
    begin_row();
  if (work.launch > 0)
    state.journal.append(journal::LaunchSimulated{observation.counts, observation.hazards, fault, forecast.prediction});
  warn_of_sampling(state, name, observation.counts);
  warn_of_full_buffer(state, work);
  warn_of_padding(state, outcome.accesses, work);
  check_peer_access(state, outcome.accesses, work);
  return outcome;
}

}  // namespace

Operation launch_work(Runtime& state, const LaunchRequest& request) {
  Function& function = find_function(state, request.function);
  Launch launch{.kernel = current_device() == 0
                              ? function.kernel
                              : Kernel(function.module->on(current_device()), function.kernel.info().name),
                .grid = shape_of(request.grid),
                .block = shape_of(request.block),
                .shared_bytes = static_cast<std::int64_t>(std::min<std::size_t>(request.shared_bytes, INT32_MAX)),
                .cooperative = request.cooperative,
                .cluster = request.cluster};
  for (const std::int64_t bytes : function.kernel.info().parameter_bytes) {
    require(request.arguments != nullptr, cudaErrorInvalidValue,
            "the kernel has parameters, and is given no arguments");
    const auto* value = static_cast<const std::byte*>(request.arguments[launch.args.size()]);
    launch.args.push_back(Argument::from_bytes({value, static_cast<std::size_t>(bytes)}));
  }
  check(state, function, launch);
  check_cluster(state, function, launch.grid, request.cluster);

  const sim::KernelTraits& traits = traits_of(function);
  state.heap_in_use = state.heap_in_use || traits.uses_heap;
  const std::string name = demangle(launch.kernel.info().name).name;
  Operation operation{.type = cudaGraphNodeTypeKernel,
                      .label = label_here("the kernel " + name.substr(0, name.find('<'))),
                      .run = [&state, launch, name](sim::Work& work) { return run(state, launch, name, work); },
                      .may_wait_for_host = traits.polls};
  operation.label.fences = traits.fences;
  return operation;
}

cudaError_t submit_launch(const char* name, const LaunchRequest& request, cudaStream_t stream) {
  return call(name, [&](Runtime& state) {
    const std::string& symbol = find_function(state, request.function).kernel.info().name;
    try {
      const int owner = state.streams.at(stream).lane.device;
      if (owner != current_device()) {
        throw Refusal{
            cudaErrorInvalidResourceHandle,
            textf("the stream belongs to GPU {0}, and the current device is {1}. Call cudaSetDevice({0}) first", owner,
                  current_device())};
      }
      if (const auto work = state.streams.submit(stream, launch_work(state, request))) note_launch(work);
    } catch (Refusal& refusal) {
      refusal.kernel = symbol;
      throw;
    }
  });
}

}  // namespace cudalab::standin

using namespace cudalab;
using namespace cudalab::standin;

extern "C" {

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations.push_back({grid, block, shared_bytes, stream});
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void* stream) {
  if (configurations.empty()) return cudaErrorMissingConfiguration;
  const Configuration latest = configurations.back();
  configurations.pop_back();
  std::tie(*grid, *block, *shared_bytes, *static_cast<cudaStream_t*>(stream)) =
      std::tie(latest.grid, latest.block, latest.shared_bytes, latest.stream);
  return cudaSuccess;
}

// A kernel's handle is the address of its stub.
cudaError_t __cudaGetKernel(const void** handle, const void* function) {
  *handle = function;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  return submit_launch(__func__, {function, grid, block, arguments, shared_bytes}, stream);
}

cudaError_t __cudaLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments, size_t shared_bytes,
                               cudaStream_t stream) {
  return cudaLaunchKernel(handle, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  return submit_launch(__func__, {function, grid, block, arguments, shared_bytes, true}, stream);
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  LaunchRequest request{function, config->gridDim, config->blockDim, arguments, config->dynamicSmemBytes};
  for (const cudaLaunchAttribute& attribute : std::span(config->attrs, config->numAttrs)) {
    if (attribute.id == cudaLaunchAttributeCooperative) request.cooperative = attribute.val.cooperative != 0;
  }
  request.cluster = cluster_in(*config);
  return submit_launch(__func__, request, config->stream);
}
}
