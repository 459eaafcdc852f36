// Finds what looks like an error in a program's last lines.
#pragma once

#include <string>
#include <vector>

namespace jobwake {

/// Without colours and carriage returns that only redraw a line.
std::string without_decoration(std::string_view text);

/// On one line, with single blanks, and cut to the length of a headline.
std::string as_message(std::string_view text);

/// The last lines that are not empty, and not a launcher's or a runtime's remarks on an end that is known
/// anyway.
std::vector<std::string> last_telling_lines(std::string_view text, size_t most);

bool looks_like_error(std::string_view line);

}  // namespace jobwake
