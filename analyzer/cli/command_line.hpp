// Parses the arguments of `jobwake` and runs the subcommand.
#pragma once

#include <string>
#include <vector>

namespace jobwake {

struct CommandHelp {
  struct Option {
    std::string names;  ///< As in -o,--output; without a dash for an operand.
    std::string value;  ///< As in FILE or TEXT:{text,json}; empty for a flag.
    std::string description;
  };

  std::string name;
  std::string description;
  std::string examples;
  std::vector<Option> options;
};

/// For the man page and the completions.
std::vector<CommandHelp> help_of_commands();

/// Returns the exit status: 0, 1 for a failure, 2 for wrong arguments.
int run_command_line(int argc, char** argv);

}  // namespace jobwake
