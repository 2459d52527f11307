// Parse, dispatch, and turn an Error into a message and an exit code.
#include <algorithm>
#include <new>

#include "cmd/help.hpp"
#include "cmd/output.hpp"
#include "cmd/parse.hpp"
#include "cmd/version.hpp"
#include "compile/toolkit.hpp"
#include "core/interrupt.hpp"
#include "core/text.hpp"

namespace cudalab {
namespace {

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw Error(ExitCode::usage,
              textf("{} is not a command.{} Try cudalab --help.", in_quotes(name), suggestion(name, names)));
}

ExitCode dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  const std::string first = words.empty() ? "--help" : words[0];
  if (first == "--version") {
    print(stdout, textf("cudalab {} (CUDA {})\n", version(), toolkit_version()));
  } else if (first == "--help" || first == "-h" || first == "help") {
    print(stdout, words.size() > 1 ? command_help(find_command(commands, words[1])) : general_help(commands));
  } else {
    const Command& command = find_command(commands, first);
    const Arguments arguments = parse_arguments(command, words);
    if (!arguments.has("--help")) return command.run(arguments);
    print(stdout, command_help(command));
  }
  return ExitCode::ok;
}

ExitCode report_errors(const std::vector<std::string>& words) {
  try {
    return dispatch(words);
  } catch (const Error& error) {
    tell(error.what());
    return error.code();
  } catch (const std::bad_alloc&) {
    tell("the host ran out of memory. Try a smaller size.");
    return ExitCode::unavailable;
  } catch (const std::exception& error) {
    tell(textf("internal error: {}", error.what()));
    return ExitCode::failure;
  }
}

}  // namespace
}  // namespace cudalab

int main(int argc, char** argv) {
  cudalab::catch_interrupts();
  return static_cast<int>(cudalab::report_errors({argv + std::min(argc, 1), argv + argc}));
}
