// Splitting, parsing and quoting of text.
#pragma once

#include <charconv>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace jobwake {

/// Empty unless all of `text` is one number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text, int base = 10) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

/// Takes output piece by piece.
using TextSink = std::function<void(std::string_view)>;

std::string_view trim(std::string_view text);

/// The trimmed, non-empty pieces between separators.
std::vector<std::string_view> split(std::string_view text, char separator);

std::string join(const std::vector<std::string>& pieces, std::string_view separator);

using Texts = std::initializer_list<std::string_view>;
bool starts_with_any(std::string_view text, Texts starts);
bool contains_any(std::string_view text, Texts parts);

std::string lower_case(std::string_view text);

inline std::string_view until_zero(std::string_view text) { return text.substr(0, text.find('\0')); }

/// The rest of the line that starts with `key`, in a file such as /proc's `status`.
std::string_view field_text(std::string_view text, std::string_view key);
/// Its first number, or 0.
uint64_t field_number(std::string_view text, std::string_view key);

std::string_view base_name(std::string_view path);

/// Replaces control characters by `\xNN`, so that a user's text cannot steer a terminal or add a line.
std::string printable(std::string_view text);

/// One cell of a CSV file, which no spreadsheet takes for a formula.
std::string csv_cell(std::string_view text);

/// One word of a shell command.
std::string shell_word(std::string_view text);

/// A variable of this process, or "".
std::string environment_value(const char* name);

}  // namespace jobwake
