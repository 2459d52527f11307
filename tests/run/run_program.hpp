// Running whole programs through `cudalab run`.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "device/interface/device.hpp"
#include "support/catch.hpp"
#include "support/lab/paths.hpp"
#include "support/lab/program.hpp"

namespace cudalab::test {

struct Run {
  ProcessOutput output;
  Report report;
};

Run run_program(std::vector<std::string> words, const std::string& device = "sim");

// The text starts on line 4, after two headers and the kernel `idle`.
Run run_text(const std::string& source, std::vector<std::string> more = {});

// Each .out file is what the program printed on an H100.
Run check_prints_as_on_a_gpu(const std::string& program, const std::string& expected, const Device& device);

// The first line of a file of the checkout that ends in that comment.
int line_marked(const std::string& path, const std::string& comment);

std::vector<Hazard> hazards_in(const Report& report);

// The run has exactly these hazards, on the lines that end in a comment with their kind.
void check_marked_hazards(const Run& run, const std::string& path, const std::set<std::string>& kinds);

}  // namespace cudalab::test
