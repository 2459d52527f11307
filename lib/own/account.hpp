// From a program's journal to a report of its launches and copies.
#pragma once

#include "core/error.hpp"
#include "core/report.hpp"
#include "device/spec.hpp"
#include "journal/journal.hpp"
#include "own/supervisor.hpp"

namespace cudalab::own {

struct Account {
  Report report;
  std::optional<Error> error;  // why the run failed, if the rows do not say
};

// `devices` are those that the program could see, in its own numbering.
Account account_for(std::vector<journal::Entry> entries, const journal::Setup& setup,
                    const std::vector<DeviceSpec>& devices, const Ending& ending);

}  // namespace cudalab::own
