#include "analyzer/cli/output.hpp"

#include <fcntl.h>

#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

Output::Output(const Arguments& arguments) : name_(arguments.output) {
  if (name_.empty() || name_ == "-") {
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

void warn(const std::string& message) { fmt::print(stderr, "jobwake: {}\n", printable(message)); }

}  // namespace jobwake
