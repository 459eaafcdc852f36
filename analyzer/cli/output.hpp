// Where a command's result goes: to standard output, or to the file of -o.
#pragma once

#include "analyzer/cli/commands.hpp"
#include "lib/sys/whole_file.hpp"

namespace jobwake {

class Output {
 public:
  explicit Output(const Arguments& arguments);

  /// Text for a terminal must come in whole lines.
  void add(std::string_view text);
  /// Only now does a file appear, or take the place of an earlier one.
  void finish();

 private:
  void write(std::string_view text);

  std::optional<WholeFile> file_;
  Fd standard_output_;  ///< If there is no file.
  std::string pending_;
};

void write_output(const Arguments& arguments, std::string_view text);

/// Makes the text formats fit the terminal, if that is where they go.
void look_at_terminal(const Arguments& arguments);

}  // namespace jobwake
