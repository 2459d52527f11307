// Mistakes in the use of a __shared__ variable that the compiler has optimised away.
//
// Before the launch, its blocks run in a build that still has the variable, and their stores are undone. Only hazards
// on such variables are taken from that run. Results, counts and predictions all come from the real build.
#pragma once

#include "device/interface/launch.hpp"
#include "device/sim/exec/grid_state.hpp"
#include "device/sim/options.hpp"
#include "report/model/observation.hpp"

namespace cudalab::sim {

class UnoptimisedCheck {
 public:
  // Runs the check, if `kernel` has lost a variable and the launch is to be checked at all.
  UnoptimisedCheck(const DecodedKernel& kernel, Memory& memory, const DeviceSpec& spec, const Launch& launch,
                   const SimulatorOptions& options);

  // Adds the hazards that the real launch has not shown too, and says what could not be checked.
  void add_to(Observation& real) const;

 private:
  // Returns the end of a sentence on what it left unchecked, or nothing.
  std::string_view run(GridState& grid, const SimulatorOptions& options);

  std::vector<Hazard> hazards_;
  std::string note_;
};

}  // namespace cudalab::sim
