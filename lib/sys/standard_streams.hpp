// Standard input, output and error, any of which may be closed or broken.
#pragma once

#include <string_view>

namespace jobwake {

/// Keeps files from taking the numbers of those that are closed. Reading and writing them still fails, and a
/// program that this one starts finds them closed. Call it before anything is opened.
void reserve_standard_descriptors();

/// Writes to standard error. If that fails, the text is lost and nothing else happens: no exception, and no
/// signal.
void write_to_stderr(std::string_view text) noexcept;

/// The same for one line of jobwake's, in which a user's text cannot steer the terminal.
void say(std::string_view message);

}  // namespace jobwake
