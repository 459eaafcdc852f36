#include "analyzer/cli/output.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include "analyzer/profile/wording.hpp"
#include "analyzer/render/terminal.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

Output::Output(const Arguments& arguments) : name_(arguments.output) {
  if (!arguments.writes_a_file()) {
    name_ = "the output";
    file_ = Fd(::dup(STDOUT_FILENO));
    return;
  }
  if (name_.ends_with(recording_extension)) fail("will not write to {}: that is a recording's name", name_);
  file_ = Fd(::open(name_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file_) fail_errno("cannot create {}", name_);
}

void Output::add(std::string_view text) {
  constexpr size_t most_pending_bytes = 65536;
  std::string fitted;
  if (terminal.width != SIZE_MAX) text = fitted = for_terminal(text);
  if (pending_.size() + text.size() < most_pending_bytes) return void(pending_ += text);
  flush();
  write_all(file_, text, name_);
}

void Output::flush() {
  write_all(file_, pending_, name_);
  pending_.clear();
}

void write_output(const Arguments& arguments, std::string_view text) {
  Output output(arguments);
  output.add(text);
  output.flush();
}

void replace_output(const Arguments& arguments, std::string_view text) {
  const fs::file_status old = fs::symlink_status(arguments.output);
  if (!arguments.writes_a_file() || !fs::is_regular_file(old) ||
      arguments.output.ends_with(recording_extension))
    return write_output(arguments, text);
  Arguments beside = arguments;
  beside.output += fmt::format(".{}", ::getpid());
  write_output(beside, text);
  fs::permissions(beside.output, old.permissions());
  fs::rename(beside.output, arguments.output);
}

void look_at_terminal(const Arguments& arguments) {
  constexpr size_t least_width = 40;
  winsize size{};
  if (arguments.format != "text" || arguments.writes_a_file() ||
      ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
    return;
  const size_t width = parse_number<uint16_t>(environment_value("COLUMNS")).value_or(size.ws_col);
  terminal = {.width = width == 0 ? UINT16_MAX : std::max(width, least_width),
              .colour = environment_value("NO_COLOR").empty() && environment_value("TERM") != "dumb"};
}

void ProgressLine::show(size_t done, size_t all) {
  if (Clock::now() < due_) return;
  due_ = Clock::now() + 100ms;
  shown_ = ::isatty(STDERR_FILENO);
  if (shown_)
    write_to_stderr(fmt::format("\rjobwake: read {} of {}", count_text(done), count_of(all, noun_)));
}

void ProgressLine::erase() {
  if (std::exchange(shown_, false)) write_to_stderr("\r\033[K");
}

void warn(const std::string& message) { say(message); }

}  // namespace jobwake
