#include "lib/causes/error_lines.hpp"

#include <algorithm>
#include <cctype>

#include "lib/causes/pattern.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

constexpr size_t most_message_bytes = 300;
/// A longer one is data.
constexpr size_t longest_line_bytes = 2000;

bool is_remark(std::string_view line) {
  static const Pattern remarks(
      R"(^(?:srun: |Try .* for more information|slurmstepd|jobwake: |Error termination|Could not print backtrace|#\d+ +0x|at \S+:\d+$|\W+$)"
      R"(|(?:ERROR )?STOP(?: -?\d+)?$|Note: The following floating-point|Command (?:exited|terminated) ))"
      R"(|application called MPI_Abort|: line \d+: +\d+ [A-Z]|^(?:Aborted|Killed|Terminated|Segmentation fault))");
  return remarks.last_match(line).has_value();
}

}  // namespace

std::string without_decoration(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) == "\033[") {
      i = std::min(text.find_first_not_of("0123456789;?", i + 2), text.size());
    } else if (text[i] != '\r') {
      plain += text[i];
    } else if (const std::string_view next = text.substr(i + 1, 1); next == ":" || next == "'") {
      // It is the end of a name, in a message about a script with DOS's line ends.
      plain += "\\r";
    } else if (next != "\n") {
      plain += '\n';
    }
  }
  return plain;
}

std::string as_message(std::string_view text) {
  std::string line;
  for (const char letter : trim(text)) {
    const bool is_blank = std::isspace(static_cast<unsigned char>(letter)) != 0;
    if (!is_blank || !line.ends_with(' ')) line += is_blank ? ' ' : letter;
  }
  return line.size() <= most_message_bytes ? line
                                           : std::string(first_bytes(line, most_message_bytes)) + "...";
}

std::vector<std::string> last_telling_lines(std::string_view text, size_t most) {
  const std::vector<std::string_view> all = split(text, '\n');
  std::vector<std::string> lines;
  for (auto line = all.rbegin(); line != all.rend() && lines.size() < most; ++line) {
    if (line->size() <= longest_line_bytes && !is_remark(*line)) lines.emplace_back(*line);
  }
  std::ranges::reverse(lines);
  return lines;
}

bool looks_like_error(std::string_view line) {
  // What a solver or a test says of its errors and failures while all is well is struck out first.
  static const Pattern alarm(
      R"((?i)(?:\b(?:0|no|without) (?:errors?|fail\w*)|(?:errors?|fail\w*)\W{1,4}(?:\d*\.\d|\de-|0\b)|error (?:norm|estimate|rate))"
      R"()(*SKIP)(*FAIL)|(?:error|exception)\b|\b(?:fatal|fail(?:s|ed|ure)?|cannot|can't|could ?n[o']t|unable|no such|missing)"
      R"(|not (?:found|exist|set|a|be|supported|allowed|permitted|enough|converged?)|invalid|illegal|denied|abort(?:ed|ing)?)"
      R"(|panic(?:ked)?|unknown|unrecogni[sz]ed|unexpected|unsupported|undefined|bad|too (?:many|few|large|small|long)|must)"
      R"(|required?|exceed(?:s|ed)|diverged?|usage|out of|no space|refused|corrupt(?:ed)?|mismatch|timed out|stop)\b)");
  static const Pattern chatter(R"((?i)^.{0,40}?(?:\b(?:info|debug|note|notice|warn)|warning)\b)");
  return alarm.last_match(line) && !chatter.last_match(line);
}

}  // namespace jobwake
