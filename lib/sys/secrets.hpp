// Masks the secrets in whatever is taken from a job: its arguments, its messages and its source lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

/// Puts `***` for the values of options and variables that are named like a key, a token, a secret or a
/// password, and for the passwords in URLs. It keeps the number of lines, and takes linear time. Cut a text
/// to length only afterwards.
std::string mask_secrets(std::string_view text);

/// The same for a command, where a value may be the next word, and may have blanks in it.
std::vector<std::string> mask_secrets(const std::vector<std::string>& words);

}  // namespace jobwake
