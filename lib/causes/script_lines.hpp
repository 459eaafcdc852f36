// Finds the command of a shell script that started a process, or at which the script stopped.
#pragma once

#include <string>
#include <vector>

#include "lib/recording/failure_records.hpp"

namespace jobwake {

/// What bash tells of the command that it runs. Other shells tell nothing.
struct ShellPosition {
  uint32_t line = 0;
  std::string command;
};

/// These leave the file empty, and the line 0 unless one command fits best. `arguments` may be empty.
ScriptLine line_that_started(std::string_view script, const std::string& program,
                             const std::vector<std::string>& arguments, const ShellPosition& position);
ScriptLine line_that_stopped(std::string_view script, const std::string& latest_program,
                             const ShellPosition& position);

}  // namespace jobwake
