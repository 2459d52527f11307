// Writes the manuals and completions into a folder, for the build to install.

#include "cmd/manuals.hpp"

#include "core/files.hpp"

int main(int argc, char** argv) {
  using namespace cudalab;
  const std::string folder = argc > 1 ? argv[1] : ".";
  const std::vector<Command> commands = all_commands();
  write_file(folder + "/cudalab.1", manual_page(commands));
  write_file(folder + "/commands.md", command_reference(commands));
  write_file(folder + "/cudalab", bash_completion(commands));
  write_file(folder + "/_cudalab", zsh_completion(commands));
}
