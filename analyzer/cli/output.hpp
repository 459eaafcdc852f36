// Where a command's result goes: to standard output, or to the file of -o.
#pragma once

#include "analyzer/cli/commands.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {

class Output {
 public:
  /// Make it only once the result is known, so that a failed command leaves an earlier file as it was.
  explicit Output(const Arguments& arguments);

  /// Text for a terminal must come in whole lines.
  void add(std::string_view text);
  void flush();

 private:
  std::string name_;
  Fd file_;
  std::string pending_;
};

void write_output(const Arguments& arguments, std::string_view text);

/// The same, but a reader of the file sees all of the old text or all of the new.
void replace_output(const Arguments& arguments, std::string_view text);

/// Makes the text formats fit the terminal, if that is where they go.
void look_at_terminal(const Arguments& arguments);

/// A count on standard error, if that is a terminal and the work has taken a second. It is erased at the end.
class ProgressLine {
 public:
  explicit ProgressLine(const char* noun = "recording") : noun_(noun) {}
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void show(size_t done, size_t all);
  void erase();

 private:
  const char* noun_;
  Instant due_ = Clock::now() + 1s;
  bool shown_ = false;
};

/// A line on standard error.
void warn(const std::string& message);

}  // namespace jobwake
