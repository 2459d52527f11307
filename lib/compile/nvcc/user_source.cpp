#include "compile/nvcc/user_source.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include "compile/nvcc/file_kind.hpp"
#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

constexpr std::int64_t max_source_bytes = 64 * mib;

bool in_name(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }

// Compilers take CR, LF and CRLF alike. What shows a source line by its number knows only LF.
std::string with_plain_line_ends(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at, 2) != "\r\n") plain += text[at] == '\r' ? '\n' : text[at];
  }
  return plain;
}

}  // namespace

std::string read_source_text(const std::string& path) {
  return with_plain_line_ends(decode_text(read_file(path, max_source_bytes)));
}

Source read_user_source(const std::string& path) {
  Source source{.name = path, .text = read_source_text(path)};
  refuse_unless_source(path, source.text);
  return source;
}

Define parse_define(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view name = text.substr(0, equals);
  const std::string_view value = equals == std::string_view::npos ? "1" : text.substr(equals + 1);
  if (!is_identifier(name.substr(0, name.find('(')))) {
    throw Error(ExitCode::usage, textf("-D {} does not begin with a name. Try -D TILE=16.", in_quotes(text)));
  }
  if (text.find_first_of("\r\n") != std::string_view::npos || value.ends_with('\\')) {
    throw Error(ExitCode::usage, textf("-D {} must fit on one line.", in_quotes(text)));
  }
  return {.name = std::string(name), .value = std::string(value)};
}

bool is_identifier(std::string_view text) {
  return !text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) == 0 && std::ranges::all_of(text, in_name);
}

std::vector<std::string> words_in(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace_if(spaced, std::not_fn(in_name), ' ');
  std::vector<std::string> words = split(spaced, ' ');
  std::erase(words, "");
  return words;
}

}  // namespace cudalab
