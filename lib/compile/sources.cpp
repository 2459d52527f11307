#include "compile/sources.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace cudalab {
namespace {

const EmbeddedFile* find_embedded(std::string_view name) {
  const auto files = embedded_files();
  const auto found = std::ranges::find(files, name, &EmbeddedFile::name);
  return found != files.end() ? &*found : nullptr;
}

// The embedded header that this line includes, if it includes one.
const EmbeddedFile* header_of(std::string_view line) {
  constexpr std::string_view directive = "#include \"";
  if (!line.starts_with(directive)) return nullptr;
  line.remove_prefix(directive.size());
  return find_embedded(line.substr(0, line.find('"')));
}

// Notes each header that it pastes in `pasted`, and pastes none that is there already.
std::string paste_headers(std::string_view text, std::map<std::string, std::string>& pasted) {
  std::string whole;
  for (const std::string& line : split(trim(text), '\n')) {
    if (const EmbeddedFile* header = header_of(line)) {
      if (pasted.emplace(header->name, header->text).second) whole += paste_headers(header->text, pasted) + "\n";
    } else if (line != "#pragma once") {
      whole += line + "\n";
    }
  }
  return whole;
}

}  // namespace

Source embedded_source(std::string_view name) {
  const EmbeddedFile* file = find_embedded(name);
  if (file == nullptr) throw Error(ExitCode::failure, textf("no kernel file {} is built in.", in_quotes(name)));
  return {std::string(file->name), std::string(file->text)};
}

std::map<std::string, std::string> included_headers(const Source& source) {
  std::map<std::string, std::string> headers;
  paste_headers(source.text, headers);
  return headers;
}

std::string with_headers_inlined(const Source& source) {
  std::map<std::string, std::string> headers;
  return paste_headers(source.text, headers);
}

}  // namespace cudalab
