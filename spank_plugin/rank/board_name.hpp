// The variable that names the board, whose last fields the library rewrites for the programs to come.
#pragma once

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {

/// Its value among these variables, or null.
inline char* board_name(char* const* variables = __environ) {
  char* name = variable_value(board::step_variable, variables);
  return name ? name : variable_value(board::variable, variables);
}

/// Where the field with this index starts. Null unless it is there and has this width.
inline char* name_field(char* name, int index, size_t width) {
  for (int colons = 0; name && *name && colons < index; ++name) colons += *name == ':' ? 1 : 0;
  size_t size = 0;
  while (name && name[size] && name[size] != ':') ++size;
  return size == width ? name : nullptr;
}

}  // namespace jobwake::rank
