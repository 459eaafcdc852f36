// Parses the arguments of `jobwake` and runs the subcommand.
#pragma once

namespace jobwake {

/// Returns the exit status: 0, 1 for a failure, 2 for wrong arguments.
int run_command_line(int argc, char** argv);

}  // namespace jobwake
