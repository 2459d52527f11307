// Going on after a user's kernel has faulted on a GPU.
//
// CUDA then refuses all further work in the process. So cudalab starts the same command afresh, hands it the rows that
// failed, and lets it run the others.
#pragma once

#include <string>
#include <vector>

#include "harness/sweep.hpp"
#include "report/model/report.hpp"

namespace cudalab {

// Takes the rows that failed in earlier starts of this command out of the sweep, and returns them.
std::vector<Result> take_failed_rows(Sweep& sweep);

// Puts each among the rows of its problem.
void put_back(const std::vector<Result>& failed, Report& report);

// Does not return, unless the report has no more failed rows than the `known` ones, or the start fails.
void start_again_without_failed_rows(Report report, std::size_t known, const std::vector<std::string>& words);

}  // namespace cudalab
