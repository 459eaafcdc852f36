#include "analyzer/format/progress_line.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "analyzer/format/amounts.hpp"
#include "lib/sys/standard_streams.hpp"

namespace jobwake {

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

}  // namespace jobwake
