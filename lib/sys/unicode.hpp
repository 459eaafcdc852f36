// A user's text as UTF-8: which characters are safe to show, and where it can be cut.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jobwake {

struct Character {
  char32_t code = 0;
  size_t bytes = 1;
};

/// Empty unless `text` starts with well-formed UTF-8.
std::optional<Character> first_character(std::string_view text);

/// A control, or a character that shows nothing itself and may reorder or hide its neighbours.
bool is_invisible(char32_t code);

/// The same JSON value, with its invisible characters as escapes.
std::string with_visible_escapes(std::string_view json);

/// At most `most_bytes`, and whole characters.
std::string_view first_bytes(std::string_view text, size_t most_bytes);

/// As long as a path can be.
constexpr size_t max_shown_name_bytes = 4096;
/// The symbols of GPU kernels reach some thousands of bytes, and must stay whole to be of use.
constexpr size_t max_symbol_bytes = 16384;

/// A few digits in brackets that tell this text from others.
std::string mark_of(std::string_view text);

/// The name itself if it fits; else its start and its mark, so that different names stay different.
std::string bounded_name(std::string_view name, size_t most_bytes = max_shown_name_bytes);

/// `letter` is one of a Python string.
void append_utf8(std::string& text, uint32_t letter);
/// For the letters of such a string, of which each has `width` bytes.
std::string utf8_of_python(std::string_view letters, uint32_t width);

}  // namespace jobwake
