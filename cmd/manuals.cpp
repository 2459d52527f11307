#include "cmd/manuals.hpp"

#include <algorithm>
#include <map>

#include "cmd/version.hpp"
#include "core/text.hpp"

namespace cudalab {
namespace {

// Puts `escape` before each of the `special` characters.
std::string escaped(const std::string& text, std::string_view special, std::string_view escape = "\\") {
  std::string out;
  for (const char letter : text)
    out += (special.find(letter) != std::string_view::npos ? std::string(escape) : "") + letter;
  return out;
}

std::string roff(const std::string& text) { return "\\&" + escaped(text, "-"); }

std::string usage_of(const Option& option) {
  return (option.letter.empty() ? "" : option.letter + ", ") + option.name +
         (option.value.empty() ? "" : " " + option.value);
}

bool takes_path(const Option& option) { return option.value == "FILE" || option.value == "FOLDER"; }

// Those that several commands have, word for word, under a heading of their own. The manuals give them once.
std::vector<Option> shared_options(const std::vector<Command>& commands) {
  std::vector<Option> shared;
  std::map<std::string, int> uses;
  for (const Command& command : commands) {
    for (const Option& option : command.options) {
      if (option.heading != Option().heading && ++uses[option.name + option.help] == 4) shared.push_back(option);
    }
  }
  return shared;
}

bool is_among(const Option& option, const std::vector<Option>& options) {
  return std::ranges::any_of(
      options, [&](const Option& other) { return other.name == option.name && other.help == option.help; });
}

// A command's own options, and the names of the shared ones that it takes.
std::pair<std::vector<Option>, std::string> divide(const Command& command, const std::vector<Option>& shared) {
  std::vector<Option> own;
  std::vector<std::string> names;
  for (const Option& option : command.options)
    is_among(option, shared) ? names.push_back(option.name) : own.push_back(option);
  return {own, join(names, ", ")};
}

std::string roff_options(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) text += textf(".TP\n.B {}\n{}\n", roff(usage_of(option)), roff(option.help));
  return text;
}

std::string markdown_options(const std::vector<Option>& options) {
  std::string text = options.empty() ? "" : "| Option | Meaning |\n| --- | --- |\n";
  for (const Option& option : options)
    text += textf("| `{}` | {} |\n", escaped(usage_of(option), "|"), escaped(option.help, "|*"));
  return text.empty() ? text : text + "\n";
}

std::string zsh_quoted(const std::string& text) { return "'" + join(split(text, '\''), "'\\''") + "'"; }

}  // namespace

std::string manual_page(const std::vector<Command>& commands) {
  const std::vector<Option> shared = shared_options(commands);
  std::string text = textf(R"(.TH CUDALAB 1 "" "cudalab {}"
.SH NAME
cudalab \- test what CUDA textbooks claim, on a GPU or on a warp-level simulator
.SH SYNOPSIS
.B cudalab
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Each command launches real kernels, verifies their results and prints times, occupancy and warp counts.
With no GPU, the same kernels run on a simulator, which counts memory traffic and finds hazards.
.PP
Numbers may be typed 4096, 1e6, 2^20 or 48K. A list 8,16,32 or a range 32:1024:32 or 256:8192:x2 makes a sweep.
.SH COMMANDS
)",
                           version());
  for (const Command& command : commands) {
    const auto [own, names] = divide(command, shared);
    text += textf(".SS {} {}\n{}.\n{}.PP\nAlso: {}.\n", command.name, command.operands, roff(command.summary),
                  roff_options(own), roff(names));
    for (const Example& example : command.examples)
      text += textf(".TP\n{}\n{}\n", roff("cudalab " + example.arguments), roff(example.purpose));
  }
  return text + ".SH SHARED OPTIONS\n" + roff_options(shared) + R"(.SH EXIT STATUS
0 when done; 1 for a wrong result, a fault, a hazard, a regression or a failed check; 2 for bad usage or input;
3 when a device, feature, driver, toolkit or memory is not there; 130 when interrupted.
.SH ENVIRONMENT
.B CUDALAB_DEVICE
stands in for \-\-device.
.B NO_COLOR
turns colour off.
)";
}

std::string command_reference(const std::vector<Command>& commands) {
  const std::vector<Option> shared = shared_options(commands);
  std::string text =
      "# Commands\n\nThe build makes this page from the same definitions as `--help`. [Interface](interface.md) covers "
      "numbers, exit codes\nand formats.\n\n## Shared options\n\n" +
      markdown_options(shared);
  for (const Command& command : commands) {
    const auto [own, names] = divide(command, shared);
    text += textf("## {}\n\n{}.\n\n```sh\n", command.name, command.summary);
    for (const Example& example : command.examples)
      text += textf("cudalab {}  # {}\n", example.arguments, example.purpose);
    text += textf("```\n\n{}Shared options: {}.\n\n", markdown_options(own), names);
  }
  return std::string(trim(text)) + "\n";
}

std::string bash_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string values;
  std::string options;
  for (const Command& command : commands) {
    names += command.name + " ";
    options += textf("      {}) words='--help", command.name);
    for (const Option& option : command.options) {
      options += " " + option.name;
      if (!option.words.empty())
        values += textf("    {}:{}) words='{}' ;;\n", command.name, option.name, join(option.words, " "));
    }
    options += "' ;;\n";
  }
  return textf(R"sh(# shellcheck shell=bash
_cudalab() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  case ${{COMP_WORDS[1]}}:${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  if ((COMP_CWORD == 1)); then
    words='{}--help --version'
  elif [[ $current == -* ]]; then
    case ${{COMP_WORDS[1]}} in
{}    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _cudalab cudalab
)sh",
               values, names, options);
}

std::string zsh_completion(const std::vector<Command>& commands) {
  std::string names;
  std::string cases;
  for (const Command& command : commands) {
    names += textf("    {}\n", zsh_quoted(command.name + ":" + command.summary));
    cases += textf("  {}) _arguments", command.name);
    for (const Option& option : command.options) {
      const std::string action = takes_path(option) ? "_files" : textf("({})", join(option.words, " "));
      const std::string rest = textf("[{}]{}", escaped(option.help, "[]:"),
                                     option.value.empty() ? "" : textf(":{}:{}", option.value, action));
      for (const std::string& name : {option.name, option.letter}) {
        if (!name.empty()) cases += " \\\n    " + zsh_quoted((option.repeatable ? "*" : "") + name + rest);
      }
    }
    cases += command.operands.empty() ? " ;;\n" : " '*:file:_files' ;;\n";
  }
  return textf(R"sh(#compdef cudalab
if ((CURRENT == 2)); then
  local -a commands=(
{}  )
  _describe command commands
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}esac
)sh",
               names, cases);
}

}  // namespace cudalab
