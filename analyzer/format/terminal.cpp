#include "analyzer/format/terminal.hpp"

#include <algorithm>
#include <cctype>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool starts_a_character(char c) { return (c & 0xc0) != 0x80; }

/// The offset of the character with that index.
size_t offset_of(std::string_view text, size_t index) {
  size_t at = 0;
  for (; at < text.size(); ++at) {
    if (starts_a_character(text[at]) && index-- == 0) break;
  }
  return at;
}

std::string wrapped(std::string_view line) {
  const size_t indent = std::min(line.find_first_not_of(' '), terminal.width / 4);
  const size_t word_end = line.find(' ', indent);
  const bool numbered = word_end != std::string::npos && word_end > indent && std::isdigit(line[indent]) &&
                        line[word_end - 1] == '.';
  const std::string hanging(numbered ? std::min(word_end + 1, terminal.width / 2) : indent, ' ');
  std::string text;
  for (size_t room = terminal.width; width_of(line) > room; room = terminal.width - hanging.size()) {
    const size_t limit = offset_of(line, room);
    const size_t space = line.rfind(' ', limit);
    const bool at_space = space != std::string::npos && space > hanging.size();
    text.append(line.substr(0, at_space ? space : limit)).append("\n").append(hanging);
    line.remove_prefix(at_space ? space + 1 : limit);
  }
  return text.append(line);
}

}  // namespace

size_t width_of(std::string_view text) { return std::ranges::count_if(text, starts_a_character); }

std::string cut_to(std::string_view text, size_t width) {
  constexpr std::string_view mark = "..";
  const size_t count = width_of(text);
  if (count <= width) return std::string(text);
  const size_t indent = std::min(text.find_first_not_of(' '), width / 2);
  // The start of a qualified name says least.
  const size_t head = indent + (text.find("::") < text.find(' ', text.find_first_not_of(' ')) &&
                                        text.find(" < ") == std::string::npos
                                    ? 0
                                    : (width - indent - mark.size()) / 2);
  return std::string(text.substr(0, offset_of(text, head)))
      .append(mark)
      .append(text.substr(offset_of(text, count - (width - head - mark.size()))));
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
