// The kernel files that are built into the executable.
//
// A file .../FOLDER/kernels/NAME is known as "FOLDER/NAME", here and in the #include lines of other kernels.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace cudalab {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

std::span<const EmbeddedFile> embedded_files();

struct Source {
  std::string name;
  std::string text;
};

// Throws when there is no such file.
Source embedded_source(std::string_view name);

// The embedded headers that `source` includes, directly or not, by name.
std::map<std::string, std::string> included_headers(const Source& source);

// The text of `source` with each embedded header pasted in where it is first included.
std::string with_headers_inlined(const Source& source);

}  // namespace cudalab
