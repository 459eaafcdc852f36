// Whether a value is a secret, by its name, by how it is tied to the name and by its own looks.
#pragma once

#include <string_view>

#include "lib/sys/secret_names.hpp"

namespace jobwake {

enum class Tie {
  literal,   ///< The value is no code: it is in quotes, or belongs to an option.
  tight,     ///< `NAME=value`, as in a shell, a URL or a call in Python.
  spaced,    ///< `NAME = value` or `NAME: value`, as in settings, messages and most code.
  adjacent,  ///< The value merely follows the name, as in a sentence.
};

bool is_secret_value(std::string_view name, Secrecy secrecy, Tie tie, std::string_view value);

/// It has a long run of letters and digits, as no word or number has.
bool looks_generated(std::string_view value);

/// It starts as the tokens of a well-known service do, and so needs no name.
bool is_known_kind_of_token(std::string_view word);

}  // namespace jobwake
