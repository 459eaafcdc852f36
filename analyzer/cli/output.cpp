#include "analyzer/cli/output.hpp"

#include <sys/ioctl.h>

#include "analyzer/format/terminal.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

Output::Output(const Arguments& arguments) {
  if (!arguments.writes_a_file()) {
    standard_output_ = Fd(::dup(STDOUT_FILENO));
    return;
  }
  if (arguments.output.ends_with(recording_extension))
    fail("will not write to {}: that is a recording's name", arguments.output);
  file_.emplace(arguments.output);
}

void Output::add(std::string_view text) {
  constexpr size_t most_pending_bytes = 65536;
  std::string fitted;
  if (terminal.width != SIZE_MAX) text = fitted = for_terminal(text);
  if (pending_.size() + text.size() < most_pending_bytes) {
    pending_ += text;
    return;
  }
  write(std::exchange(pending_, {}));
  write(text);
}

void Output::write(std::string_view text) {
  if (file_) {
    file_->write(text);
  } else {
    write_all(standard_output_, text, "the output");
  }
}

void Output::finish() {
  write(std::exchange(pending_, {}));
  if (file_) file_->finish();
}

void write_output(const Arguments& arguments, std::string_view text) {
  Output output(arguments);
  output.add(text);
  output.finish();
}

void look_at_terminal(const Arguments& arguments) {
  constexpr size_t least_width = 40;
  winsize size{};
  if (arguments.format != Format::text || arguments.writes_a_file() ||
      ::ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
    return;
  const size_t width = parse_number<uint16_t>(environment_value("COLUMNS")).value_or(size.ws_col);
  terminal = {.width = width == 0 ? UINT16_MAX : std::max(width, least_width),
              .colour = environment_value("NO_COLOR").empty() && environment_value("TERM") != "dumb"};
}

}  // namespace jobwake
