// Building and taking apart strings.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <vector>

namespace cudalab {

std::string vtextf(fmt::string_view pattern, fmt::format_args arguments);

// fmt::format, with fmt's machinery compiled once in text.cpp. That links fmt statically, and saves
// seconds in every file that formats something.
template <class... Args>
std::string textf(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
#if FMT_VERSION >= 100000
  return vtextf(pattern.get(), fmt::make_format_args(arguments...));
#else
  return vtextf(pattern, fmt::make_format_args(arguments...));
#endif
}

std::string join(const std::vector<std::string>& parts, std::string_view separator);

// "a", "a or b", "a, b or c".
std::string join_in_prose(const std::vector<std::string>& parts, std::string_view last_word);

// Keeps empty pieces, so the result always has one more piece than there are separators.
std::vector<std::string> split(std::string_view text, char separator);

void replace_all(std::string& text, std::string_view old_part, std::string_view new_part);

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);

// Replaces control characters and broken UTF-8, so that a user's text cannot steer a terminal.
std::string printable(std::string_view text);

// A user's text for a message: printable, in single quotes, and cut short when it is long.
std::string in_quotes(std::string_view text);

}  // namespace cudalab
