#include "lib/sys/unicode.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace jobwake {
namespace {

constexpr size_t longest_character_bytes = 4;
constexpr char32_t first_supplementary = 0x10000;

bool continues_a_character(char byte) { return (byte & 0xc0) == 0x80; }

std::string json_escape(char32_t code) {
  if (code < first_supplementary) return fmt::format("\\u{:04x}", uint32_t{code});
  const uint32_t offset = code - first_supplementary;
  return fmt::format("\\u{:04x}\\u{:04x}", 0xd800 + (offset >> 10), 0xdc00 + (offset & 0x3ff));
}

}  // namespace

std::optional<Character> first_character(std::string_view text) {
  if (text.empty()) return std::nullopt;
  const auto lead = static_cast<unsigned char>(text.front());
  const size_t bytes = std::countl_one(lead);
  if (bytes == 0) return Character{lead};
  if (bytes == 1 || bytes > std::min(text.size(), longest_character_bytes)) return std::nullopt;
  char32_t code = lead & (0x7f >> bytes);
  for (const char byte : text.substr(1, bytes - 1)) {
    if (!continues_a_character(byte)) return std::nullopt;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr char32_t least_by_length[] = {0, 0, 0x80, 0x800, first_supplementary};
  const bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
  if (code < least_by_length[bytes] || is_surrogate || code > 0x10ffff) return std::nullopt;
  return Character{code, bytes};
}

bool is_invisible(char32_t code) {
  if (code < 0x7f) return code < ' ';
  // Unicode's controls, its separators of lines and paragraphs, its format characters without a shape, and
  // the two codes that XML forbids.
  constexpr std::pair<char32_t, char32_t> ranges[] = {
      {0x7f, 0x9f},       {0xad, 0xad},       {0x61c, 0x61c},     {0x180e, 0x180e},  {0x200b, 0x200f},
      {0x2028, 0x202e},   {0x2060, 0x206f},   {0xfeff, 0xfeff},   {0xfff9, 0xfffb},  {0xfffe, 0xffff},
      {0x13430, 0x1343f}, {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe007f}};
  return std::ranges::any_of(ranges, [&](auto range) { return code >= range.first && code <= range.second; });
}

std::string with_visible_escapes(std::string_view json) {
  std::string escaped;
  escaped.reserve(json.size());
  while (!json.empty()) {
    const Character next = first_character(json).value_or(Character());
    // Those below a blank are escaped already, or are the document's own line ends.
    if (next.code > ' ' && is_invisible(next.code)) {
      escaped += json_escape(next.code);
    } else {
      escaped += json.substr(0, next.bytes);
    }
    json.remove_prefix(next.bytes);
  }
  return escaped;
}

std::string_view first_bytes(std::string_view text, size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  size_t end = most_bytes;
  while (end > 0 && most_bytes - end < longest_character_bytes && continues_a_character(text[end])) --end;
  return text.substr(0, end);
}

std::string mark_of(std::string_view text) {
  return fmt::format("[{:08x}]", static_cast<uint32_t>(std::hash<std::string_view>()(text)));
}

std::string bounded_name(std::string_view name, size_t most_bytes) {
  if (name.size() <= most_bytes) return std::string(name);
  const std::string end = "... " + mark_of(name);
  return std::string(first_bytes(name, most_bytes - end.size())) + end;
}

void append_utf8(std::string& text, uint32_t letter) {
  // Python keeps each byte of a file's name that is no UTF-8 as one of these.
  if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff))
    return text.push_back(static_cast<char>(letter));
  const int more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  text.push_back(static_cast<char>(0xff80 >> more | letter >> (6 * more)));
  for (int i = more; i-- > 0;) text.push_back(static_cast<char>(0x80 | (letter >> (6 * i) & 63)));
}

std::string utf8_of_python(std::string_view letters, uint32_t width) {
  std::string text;
  for (size_t at = 0; at < letters.size(); at += width) {
    uint32_t letter = 0;
    std::memcpy(&letter, &letters[at], width);
    append_utf8(text, letter);
  }
  return text;
}

}  // namespace jobwake
