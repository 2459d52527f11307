// Not every toolkit ships nvml.h, so the few entry points used here are declared from NVML's reference manual.
#include "gpu/nvml.hpp"

#include <array>

#include "core/shared_library.hpp"

namespace cudalab::gpu {
namespace {

using Handle = void*;
constexpr int success = 0;

const std::optional<SharedLibrary>& nvml() {
  static const std::optional<SharedLibrary> library = SharedLibrary::open({"libnvidia-ml.so.1"});
  return library;
}

template <class... Args>
bool call(const char* name, Args... arguments) {
  const auto& library = nvml();
  auto* function = library ? library->find<int(Args...)>(name) : nullptr;
  return function != nullptr && function(arguments...) == success;
}

template <class T = unsigned, class... Args>
std::optional<T> query(const char* name, Args... arguments) {
  T answer{};
  return call(name, arguments..., &answer) ? std::optional(answer) : std::nullopt;
}

std::optional<PcieLink> link_of(Handle gpu, const char* generation_query, const char* width_query) {
  const auto generation = query(generation_query, gpu);
  const auto lanes = query(width_query, gpu);
  if (!generation || !lanes) return std::nullopt;
  return PcieLink{static_cast<int>(*generation), static_cast<int>(*lanes)};
}

std::vector<std::string> name_reasons(unsigned long long bits) {
  constexpr std::pair<unsigned long long, const char*> reasons[] = {{0x04, power_cap_reason},
                                                                    {0x08, "hardware slowdown"},
                                                                    {0x20, "software thermal slowdown"},
                                                                    {0x40, "hardware thermal slowdown"},
                                                                    {0x80, "power brake"}};
  std::vector<std::string> names;
  for (const auto& [bit, name] : reasons) {
    if ((bits & bit) != 0) names.emplace_back(name);
  }
  return names;
}

}  // namespace

Telemetry read_telemetry(const std::string& uuid) {
  static const bool started = call("nvmlInit_v2");
  Telemetry telemetry;
  if (!started) return telemetry;

  std::array<char, 80> release{};
  if (call("nvmlSystemGetDriverVersion", release.data(), unsigned{release.size()}))
    telemetry.driver_release = release.data();

  const auto gpu = query<Handle>("nvmlDeviceGetHandleByUUID", uuid.c_str());
  if (!gpu) return telemetry;
  telemetry.link = link_of(*gpu, "nvmlDeviceGetCurrPcieLinkGeneration", "nvmlDeviceGetCurrPcieLinkWidth");
  telemetry.best_link = link_of(*gpu, "nvmlDeviceGetMaxPcieLinkGeneration", "nvmlDeviceGetMaxPcieLinkWidth");
  if (const auto milliwatts = query("nvmlDeviceGetEnforcedPowerLimit", *gpu))
    telemetry.power_limit_watts = *milliwatts / 1000.0;
  if (const auto degrees = query("nvmlDeviceGetTemperature", *gpu, 0)) telemetry.temperature_celsius = *degrees;
  auto bits = query<unsigned long long>("nvmlDeviceGetCurrentClocksEventReasons", *gpu);
  if (!bits) bits = query<unsigned long long>("nvmlDeviceGetCurrentClocksThrottleReasons", *gpu);
  if (bits) telemetry.throttle_reasons = name_reasons(*bits);
  return telemetry;
}

}  // namespace cudalab::gpu
