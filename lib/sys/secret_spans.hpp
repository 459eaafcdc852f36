// Finds the value that follows a name in free text: a command, a message or source code.
#pragma once

#include <optional>
#include <string_view>

#include "lib/sys/secret_names.hpp"

namespace jobwake {

bool is_name_character(char c);

/// The part of `rest`, the text after `name`, that is its secret value. Unless it finds one, it reads a
/// bounded part of `rest`.
std::optional<std::string_view> secret_after_name(std::string_view name, Secrecy secrecy,
                                                  std::string_view rest);

/// The password of a URL. `rest` is the text after "://", and is read no further than the next URL.
std::optional<std::string_view> secret_in_url(std::string_view rest);

/// As in `--verbose` or `-n`, which is not the value of the option before it.
bool looks_like_an_option(std::string_view word);

}  // namespace jobwake
