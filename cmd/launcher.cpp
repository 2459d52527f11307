#include "cmd/launcher.hpp"

#include <unistd.h>

#include <array>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/numbers.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

// MPI's variables come before Slurm's: under mpirun inside an allocation, Slurm's describe MPI's daemon.
std::int64_t first_set(std::initializer_list<const char*> variables) {
  for (const char* variable : variables) {
    if (const auto text = environment(variable)) return parse_count(variable, *text, {.min = 0});
  }
  return 0;
}

}  // namespace

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "unknown";
}

std::int64_t job_rank() { return first_set({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"}); }

std::int64_t local_rank() {
  return first_set({"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"});
}

int gpu_of_local_rank(std::int64_t rank, int gpu_count, bool visibility_restricted) {
  if (gpu_count == 1 && visibility_restricted) return 0;
  if (rank < gpu_count) return static_cast<int>(rank);
  throw Error(ExitCode::unavailable, textf("--device local: this task has local rank {}, but {} shows {}. Start one "
                                           "task for each GPU.",
                                           rank, printable(host_name()), counted(gpu_count, "GPU")));
}

std::string expand_placeholders(std::string pattern) {
  if (pattern.find("{rank}") != std::string::npos) replace_all(pattern, "{rank}", std::to_string(job_rank()));
  replace_all(pattern, "{host}", host_name());
  return pattern;
}

}  // namespace cudalab
