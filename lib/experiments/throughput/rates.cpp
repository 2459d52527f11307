// The figures are from the CUDA C++ Programming Guide's table of instruction throughput, and from the data sheets.
#include "experiments/throughput/rates.hpp"

namespace cudalab::throughput {

Rates published_rates(const DeviceSpec& spec) {
  Rates rates{.tensor = spec.tensor_rates ? spec.tensor_rates->f16 : 0};
  if (!spec.units) return rates;
  rates.fp32 = spec.units->fp32;
  rates.fp64 = spec.units->fp64;

  // cudalab has no figures for these three on Blackwell, and measures them without a peak.
  if (spec.architecture > 90) return rates;
  rates.fp16 = spec.architecture == 80 || spec.architecture == 90 ? 256 : 128;
  rates.int32 = 64;
  rates.int8 = 4 * rates.int32;  // a dot product issues as fast as an integer multiply-add
  return rates;
}

}  // namespace cudalab::throughput
