// Bounds a text of any length.
#pragma once

#include <string>
#include <string_view>

#include "lib/sys/unicode.hpp"

namespace jobwake {

/// Cut between two characters, and then with three dots.
inline std::string clipped(std::string_view text, size_t most_bytes) {
  return text.size() <= most_bytes ? std::string(text) : std::string(first_bytes(text, most_bytes)) + "...";
}

}  // namespace jobwake
