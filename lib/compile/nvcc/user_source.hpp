// What a user brings: source files and -D definitions.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compile/sources.hpp"

namespace cudalab {

// In UTF-8, with plain line ends. Throws a usage Error for a file that cannot be read or is over 64 MiB.
std::string read_source_text(const std::string& path);

// The same, named by its path as typed. It also refuses a file that is empty or is no source code.
Source read_user_source(const std::string& path);

struct Define {
  std::string name;  // with its parameters, for a macro that has some
  std::string value;
};

// NAME=VALUE, or NAME alone, which compilers take as NAME=1. Throws a usage Error.
Define parse_define(std::string_view text);

bool is_identifier(std::string_view text);

// Its names and numbers, in order.
std::vector<std::string> words_in(std::string_view text);

}  // namespace cudalab
