// Fits text to the terminal that it is for. Text for a file or a pipe is never cut or coloured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace jobwake {

struct Terminal {
  size_t width = SIZE_MAX;
  bool colour = false;
};

/// Set once, before anything is rendered.
inline Terminal terminal;

/// In characters.
size_t width_of(std::string_view text);
/// With its middle left out if it is wider. Leading spaces stay.
std::string cut_to(std::string_view text, size_t width);

/// Wraps the long lines of a page, and highlights its first line, its headings and its next steps.
std::string for_terminal(std::string_view page);

}  // namespace jobwake
