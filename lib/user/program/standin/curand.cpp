// A stand-in for cuRAND's host API. The real library also generates on the CPU, and gives the same sequences there. So
// a generator here is one of those, and its numbers are stored in the device's memory as queued work.

#include <curand.h>

#include "core/shared_library.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "user/program/standin/cublas/job.hpp"

namespace cudalab::standin {
namespace {

struct Generator {
  bool on_device = false;
  cudaStream_t stream = nullptr;
};

std::map<curandGenerator_t, Generator>& generators() {
  static auto* const all = new std::map<curandGenerator_t, Generator>;
  return *all;
}

template <class... Arguments>
curandStatus_t call_real(Runtime& state, const char* name, Arguments... arguments) {
  static const std::optional<SharedLibrary> library = SharedLibrary::open({state.journal.folder() + "/cudalab_curand"});
  if (!library) state.give_up("the program calls cuRAND, and this toolkit lacks that library.");
  return library->get<curandStatus_t(Arguments...)>(name)(arguments...);
}

// Whether a program looks at a status cannot be seen, so a failure is only ever a note.
curandStatus_t library_call(const char* name, const std::function<curandStatus_t(Runtime&)>& body) {
  curandStatus_t status = CURAND_STATUS_LAUNCH_FAILURE;
  query(name, [&](Runtime& state) {
    try {
      status = body(state);
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the status stays that of a failed launch
    }
    if (status != CURAND_STATUS_SUCCESS)
      state.note(textf("{} failed with status {}.", name, static_cast<int>(status)), journal::call_stack());
  });
  return status;
}

curandStatus_t with_generator(const char* name, curandGenerator_t handle,
                              const std::function<curandStatus_t(Runtime&, Generator&)>& body) {
  return library_call(name, [&](Runtime& state) {
    const auto found = generators().find(handle);
    return found != generators().end() ? body(state, found->second) : CURAND_STATUS_NOT_INITIALIZED;
  });
}

template <class... Arguments>
curandStatus_t pass_on(const char* name, curandGenerator_t handle, Arguments... arguments) {
  return with_generator(name, handle,
                        [&](Runtime& state, Generator&) { return call_real(state, name, handle, arguments...); });
}

curandStatus_t create(const char* name, curandGenerator_t* handle, curandRngType_t type, bool on_device) {
  return library_call(name, [&](Runtime& state) {
    const curandStatus_t status = call_real(state, "curandCreateGeneratorHost", handle, type);
    if (status == CURAND_STATUS_SUCCESS) generators()[*handle] = {on_device};
    return status;
  });
}

template <class Value, class... More>
curandStatus_t generate(const char* name, curandGenerator_t handle, Value* out, std::size_t count, More... more) {
  return with_generator(name, handle, [&](Runtime& state, const Generator& generator) {
    if (!generator.on_device) return call_real(state, name, handle, out, count, more...);
    if (count > static_cast<std::size_t>(state.spec().memory_bytes.value_or(16 * gib)) / sizeof(Value))
      return CURAND_STATUS_OUT_OF_RANGE;
    const auto values = std::make_shared<std::vector<Value>>(count);
    const curandStatus_t status = call_real(state, name, handle, values->data(), count, more...);
    if (status != CURAND_STATUS_SUCCESS) return status;
    const auto rows = static_cast<std::int64_t>(count);
    cublas::Job::submit(state, generator.stream, name, [=](cublas::Job& job) {
      job.write_bytes({.name = "its output", .data = out, .rows = rows, .step = rows}, sizeof(Value), values->data());
    });
    return status;
  });
}

}  // namespace
}  // namespace cudalab::standin

using namespace cudalab::standin;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

curandStatus_t curandCreateGenerator(curandGenerator_t* handle, curandRngType_t type) {
  return create(__func__, handle, type, true);
}
curandStatus_t curandCreateGeneratorHost(curandGenerator_t* handle, curandRngType_t type) {
  return create(__func__, handle, type, false);
}
curandStatus_t curandDestroyGenerator(curandGenerator_t handle) {
  return with_generator(__func__, handle, [&](Runtime& state, Generator&) {
    generators().erase(handle);
    return call_real(state, "curandDestroyGenerator", handle);
  });
}

curandStatus_t curandSetStream(curandGenerator_t handle, cudaStream_t stream) {
  return with_generator(__func__, handle, [&](Runtime&, Generator& generator) {
    generator.stream = stream;
    return CURAND_STATUS_SUCCESS;
  });
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t handle, unsigned long long seed) {
  return pass_on(__func__, handle, seed);
}
curandStatus_t curandSetGeneratorOffset(curandGenerator_t handle, unsigned long long offset) {
  return pass_on(__func__, handle, offset);
}
curandStatus_t curandSetGeneratorOrdering(curandGenerator_t handle, curandOrdering_t order) {
  return pass_on(__func__, handle, order);
}
curandStatus_t curandSetQuasiRandomGeneratorDimensions(curandGenerator_t handle, unsigned count) {
  return pass_on(__func__, handle, count);
}
curandStatus_t curandGenerateSeeds(curandGenerator_t handle) { return pass_on(__func__, handle); }

curandStatus_t curandGenerate(curandGenerator_t handle, unsigned* out, size_t count) {
  return generate(__func__, handle, out, count);
}
curandStatus_t curandGenerateLongLong(curandGenerator_t handle, unsigned long long* out, size_t count) {
  return generate(__func__, handle, out, count);
}
curandStatus_t curandGenerateUniform(curandGenerator_t handle, float* out, size_t count) {
  return generate(__func__, handle, out, count);
}
curandStatus_t curandGenerateUniformDouble(curandGenerator_t handle, double* out, size_t count) {
  return generate(__func__, handle, out, count);
}
curandStatus_t curandGenerateNormal(curandGenerator_t handle, float* out, size_t count, float mean, float spread) {
  return generate(__func__, handle, out, count, mean, spread);
}
curandStatus_t curandGenerateNormalDouble(curandGenerator_t handle, double* out, size_t count, double mean,
                                          double spread) {
  return generate(__func__, handle, out, count, mean, spread);
}
curandStatus_t curandGenerateLogNormal(curandGenerator_t handle, float* out, size_t count, float mean, float spread) {
  return generate(__func__, handle, out, count, mean, spread);
}
curandStatus_t curandGenerateLogNormalDouble(curandGenerator_t handle, double* out, size_t count, double mean,
                                             double spread) {
  return generate(__func__, handle, out, count, mean, spread);
}
curandStatus_t curandGeneratePoisson(curandGenerator_t handle, unsigned* out, size_t count, double lambda) {
  return generate(__func__, handle, out, count, lambda);
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
