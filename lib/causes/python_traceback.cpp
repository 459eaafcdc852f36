#include "lib/causes/python_traceback.hpp"

#include <algorithm>
#include <utility>

#include "lib/causes/error_lines.hpp"
#include "lib/causes/pattern.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Without the rank that PyTorch puts before each line, and the bars around the members of an exception
/// group.
std::string_view without_margin(std::string_view line) {
  if (const size_t end = line.find("]:"); line.starts_with("[rank") && end != std::string_view::npos)
    line.remove_prefix(std::min(line.size(), end + 3));
  if (const size_t bar = line.find_first_not_of(' ');
      bar >= 2 && bar < line.size() && line.substr(bar, 2) == "| ")
    line.remove_prefix(bar + 2);
  return line;
}

std::optional<NamedPlace> frame_in(std::string_view line) {
  static const Pattern frame(R"re(^  File "(?<file>[^"]*)", line (?<line>\d+)(?:, in (?<function>.*))?$)re");
  const auto match = line.starts_with("  File ") ? frame.last_match(line) : std::nullopt;
  if (!match) return std::nullopt;
  const std::string function = match->group("function");
  return NamedPlace{function.empty() ? "<module>" : function, match->group("file"),
                    parse_number<uint32_t>(match->group("line")).value_or(0)};
}

bool names_exception(std::string_view line) {
  static const Pattern start(R"(^[A-Za-z_][\w.<>]*(?::|$))");
  return start.last_match(line.substr(0, line.find(' '))).has_value();
}

/// How an exception is tied to the one that was printed before it.
enum class Link { none, chained, remote };

class TracebackReader {
 public:
  void add(std::string_view line) {
    if (last_) ++last_->later_lines;
    if (const std::optional<NamedPlace> frame = frame_in(line)) {
      frames_.push_back(*frame);
      in_message_ = false;
    } else if (!frames_.empty() && !line.starts_with(' ') && names_exception(line)) {
      finish(line);
    } else if (!line.starts_with(' ') || frames_.empty()) {
      read_between(line);
    }
  }

  std::optional<PrintedException> take() { return std::move(last_); }

 private:
  void read_between(std::string_view line) {
    if (line.find("Traceback (most recent call last)") != std::string_view::npos) {
      frames_.clear();
      in_message_ = false;
    } else if (line == R"(""")") {
      link_ = last_ && last_->later_lines <= most_message_lines ? Link::remote : Link::none;
    } else if (starts_with_any(line,
                               {"The above exception was the direct", "During handling of the above"})) {
      if (link_ == Link::none) link_ = Link::chained;
    } else if (starts_with_any(line, {"Exception in thread ", "Process "}) && line.ends_with(':')) {
      of_worker_ = true;
    } else if (line.starts_with("Exception ignored")) {
      is_ignored_ = true;
    } else if (in_message_ && last_->later_lines <= most_message_lines) {
      last_->text.append("\n").append(line);
    }
  }

  void finish(std::string_view line) {
    std::vector<NamedPlace> frames = std::exchange(frames_, {});
    const Link link = std::exchange(link_, Link::none);
    // Python goes on after such a one, often while another ends the program.
    if (std::exchange(is_ignored_, false)) return;
    const std::string& outermost = frames.front().function;
    PrintedException printed{.cause = {.kind = "python_exception",
                                       .message = as_message(line),
                                       .form = Cause::Form::exception,
                                       .output_line = std::string(line)},
                             .text = std::string(line),
                             .ended_worker = std::exchange(of_worker_, false),
                             .from_top = outermost == "<module>" || outermost == "_run_module_as_main"};
    printed.cause.traceback.assign(frames.rbegin(), frames.rend());
    if (last_ && link != Link::none) take_over(*last_, link, printed);
    last_ = std::move(printed);
    in_message_ = true;
  }

  static void take_over(PrintedException& earlier, Link link, PrintedException& later) {
    later.ended_worker |= earlier.ended_worker;
    later.cause.chain = std::exchange(earlier.cause.chain, {});
    if (link == Link::chained) {
      later.cause.chain.push_back(std::move(earlier.cause));
      return;
    }
    // A pool raises its worker's exception again.
    std::vector<NamedPlace>& traceback = later.cause.traceback;
    traceback.insert(traceback.begin(), earlier.cause.traceback.begin(), earlier.cause.traceback.end());
  }

  static constexpr size_t most_message_lines = 12;

  std::optional<PrintedException> last_;
  std::vector<NamedPlace> frames_;  ///< Of the traceback that is being read, outermost first.
  Link link_ = Link::none;
  bool in_message_ = false;
  bool of_worker_ = false;
  bool is_ignored_ = false;
};

}  // namespace

std::optional<PrintedException> last_exception_in(std::string_view text) {
  if (text.find("  File \"") == std::string_view::npos) return std::nullopt;
  TracebackReader reader;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (!trim(line).empty()) reader.add(without_margin(line));
  }
  std::optional<PrintedException> last = reader.take();
  // Some begin their text with a line break.
  if (last && last->cause.message.ends_with(':')) last->cause.message = as_message(last->text);
  return last;
}

}  // namespace jobwake
