// Asks a living shell which script it runs, and where it is in that.
#pragma once

#include <optional>

#include "lib/causes/script_lines.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

struct ShellState {
  std::string file;  ///< Empty for the argument of -c.
  std::string script;
  ShellPosition position;
};

bool runs_a_shell(const LiveProcess& process);

/// Empty if its script cannot be read. A subshell may have closed it.
std::optional<ShellState> read_shell_state(const LiveProcess& shell);

}  // namespace jobwake
