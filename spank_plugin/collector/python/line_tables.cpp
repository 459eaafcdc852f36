#include "spank_plugin/collector/python/line_tables.hpp"

namespace jobwake::python {
namespace {

using Lines = std::vector<ScriptFunction::Line>;

void add_line(Lines& lines, uint32_t start, uint32_t number) {
  if (!lines.empty() && lines.back().start == start) lines.pop_back();
  if (lines.empty() || lines.back().number != number) lines.push_back({start, number});
}

/// Pairs of bytes: a step in the bytecode, and one in lines.
Lines decode_pairs(LineFormat format, std::string_view table, uint32_t line) {
  constexpr int8_t no_line = -128;
  Lines lines{{0, line}};
  for (uint32_t start = 0; table.size() >= 2; table.remove_prefix(2)) {
    const auto length = static_cast<uint8_t>(table[0]);
    const auto step = static_cast<int8_t>(table[1]);
    if (format == LineFormat::increments) {
      add_line(lines, start + length, line += step);
    } else {
      add_line(lines, start, step == no_line ? 0 : line += step);
    }
    start += length;
  }
  return lines;
}

/// In groups of six bits, the lowest first, with the sign in the lowest bit.
uint32_t signed_number(std::string_view bytes) {
  uint32_t value = 0;
  for (size_t i = 0; i < bytes.size() && i < 5; ++i) {
    value |= (bytes[i] & 63U) << (6 * i);
    if (!(bytes[i] & 64)) break;
  }
  return value & 1 ? -(value >> 1) : value >> 1;
}

/// Only the first byte of an entry has its top bit set. It holds the entry's form and how many code units it
/// covers.
Lines decode_locations(std::string_view table, uint32_t line) {
  enum Form { same_line = 10, two_lines_on = 12, without_columns = 13, in_full = 14, no_place = 15 };
  Lines lines;
  uint32_t start = 0;
  for (size_t at = 0; at < table.size(); ++at) {
    const auto head = static_cast<uint8_t>(table[at]);
    if (!(head & 128)) continue;
    const int form = head >> 3 & 15;
    if (form == without_columns || form == in_full) line += signed_number(table.substr(at + 1));
    if (form > same_line && form <= two_lines_on) line += form - same_line;
    add_line(lines, start, form == no_place ? 0 : line);
    start += 2 * ((head & 7) + 1);
  }
  return lines;
}

}  // namespace

Lines decode_lines(LineFormat format, std::string_view table, uint32_t first_line) {
  return format == LineFormat::locations ? decode_locations(table, first_line)
                                         : decode_pairs(format, table, first_line);
}

}  // namespace jobwake::python
