#include "analyzer/format/terminal.hpp"

#include <algorithm>
#include <cctype>
#include <clocale>
#include <cwchar>

#include "lib/sys/text.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

/// Reports are in UTF-8, whatever the user's locale.
size_t columns_of(char32_t code) {
  if (code < 0x80) return 1;
  static const locale_t utf8 = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = ::uselocale(utf8);
  const int columns = ::wcwidth(static_cast<wchar_t>(code));
  ::uselocale(before);
  return columns < 0 ? 1 : columns;
}

struct Stretch {
  size_t bytes = 0;
  size_t columns = 0;
};

/// The longest start of a text that fits.
Stretch start_within(std::string_view text, size_t most_columns) {
  Stretch start;
  while (start.bytes < text.size()) {
    const Character next = first_character(text.substr(start.bytes)).value_or(Character());
    const size_t columns = columns_of(next.code);
    if (start.columns + columns > most_columns) break;
    start.bytes += next.bytes;
    start.columns += columns;
  }
  return start;
}

std::string_view end_within(std::string_view text, size_t most_columns) {
  const size_t surplus = width_of(text) - most_columns;
  const Stretch dropped = start_within(text, surplus);
  // A wide character may lie across the cut.
  return text.substr(dropped.columns < surplus ? start_within(text, surplus + 1).bytes : dropped.bytes);
}

std::string wrapped(std::string_view line) {
  const size_t indent = std::min(line.find_first_not_of(' '), terminal.width / 4);
  const size_t word_end = line.find(' ', indent);
  const bool numbered = word_end != std::string::npos && word_end > indent && std::isdigit(line[indent]) &&
                        line[word_end - 1] == '.';
  const std::string hanging(numbered ? std::min(word_end + 1, terminal.width / 2) : indent, ' ');
  std::string text;
  for (size_t room = terminal.width; width_of(line) > room; room = terminal.width - hanging.size()) {
    const size_t limit = start_within(line, room).bytes;
    const size_t space = line.rfind(' ', limit);
    const bool at_space = space != std::string::npos && space > hanging.size();
    text.append(line.substr(0, at_space ? space : limit)).append("\n").append(hanging);
    line.remove_prefix(at_space ? space + 1 : limit);
  }
  return text.append(line);
}

}  // namespace

size_t width_of(std::string_view text) { return start_within(text, SIZE_MAX).columns; }

std::string cut_to(std::string_view text, size_t width) {
  constexpr std::string_view mark = "..";
  if (width_of(text) <= width) return std::string(text);
  const size_t indent = std::min(text.find_first_not_of(' '), width / 2);
  // The start of a qualified name says least.
  const bool is_qualified =
      text.find("::") < text.find(' ', text.find_first_not_of(' ')) && text.find(" < ") == std::string::npos;
  const size_t head = indent + (is_qualified ? 0 : (width - indent - mark.size()) / 2);
  return std::string(text.substr(0, start_within(text, head).bytes))
      .append(mark)
      .append(end_within(text, width - head - mark.size()));
}

std::string for_terminal(std::string_view page) {
  std::string text;
  for (bool opens_section = true; !page.empty();) {
    const std::string_view line = page.substr(0, page.find('\n'));
    page.remove_prefix(std::min(page.size(), line.size() + 1));
    const std::string_view style = !terminal.colour || line.empty()          ? ""
                                   : trim(line).starts_with("Next: ")        ? "\033[1;36m"
                                   : opens_section && !line.starts_with(' ') ? "\033[1m"
                                                                             : "";
    text.append(style).append(wrapped(line)).append(style.empty() ? "\n" : "\033[0m\n");
    opens_section = line.empty();
  }
  return text;
}

}  // namespace jobwake
