// Splits a shell script into its simple commands. It expands nothing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jobwake {

struct ScriptCommand {
  /// How the next command is tied to this one.
  enum class Joint : uint8_t { sequence, pipe, and_then, or_else };

  std::vector<std::string> words;  ///< With their quotes, and without the shell's keywords.
  uint32_t first_line = 0;
  uint32_t last_line = 0;
  Joint joint = Joint::sequence;
  bool is_condition = false;  ///< Of `if`, `while` or `until`.
};

std::vector<ScriptCommand> commands_of(std::string_view script);

}  // namespace jobwake
