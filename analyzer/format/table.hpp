// Columns of text for a terminal. Every cell is made printable.
#pragma once

#include <string>
#include <vector>

namespace jobwake {

class Table {
 public:
  /// One letter for each column: `r` to align it right, `l` left, `L` left and never cut to fit a terminal.
  explicit Table(std::string alignments, std::string indent = "  ")
      : alignments_(std::move(alignments)), indent_(std::move(indent)) {}

  void add(std::vector<std::string> cells);
  std::string text() const;

 private:
  std::string alignments_;
  std::string indent_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace jobwake
