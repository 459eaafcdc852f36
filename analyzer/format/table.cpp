#include "analyzer/format/table.hpp"

#include <algorithm>

#include <numeric>
#include "analyzer/format/terminal.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A longer cell pushes its own row out of line, not all the others.
constexpr size_t max_column_width = 64;

/// Takes from the widest columns of words, but leaves each enough to be read.
void narrow(std::vector<size_t>& widths, const std::string& alignments, size_t room) {
  constexpr size_t least_width = 8;
  for (size_t sum = std::accumulate(widths.begin(), widths.end(), 2 * (widths.size() - 1)); sum > room;
       --sum) {
    size_t* widest = nullptr;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (alignments[column] == 'l' && widths[column] > (widest ? *widest : least_width))
        widest = &widths[column];
    }
    if (!widest) return;
    --*widest;
  }
}

}  // namespace

void Table::add(std::vector<std::string> cells) {
  cells.resize(alignments_.size());
  for (std::string& cell : cells) cell = printable(cell);
  rows_.push_back(std::move(cells));
}

std::string Table::text() const {
  const bool bounded = terminal.width != SIZE_MAX;
  std::vector<size_t> widths(alignments_.size());
  for (const auto& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      if (bounded || width_of(row[column]) <= max_column_width)
        widths[column] = std::max(widths[column], std::min(width_of(row[column]), terminal.width));
    }
  }
  if (bounded) narrow(widths, alignments_, terminal.width - indent_.size());
  std::string text;
  for (const auto& row : rows_) {
    std::string line = indent_;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = bounded ? cut_to(row[column], widths[column]) : row[column];
      const std::string padding(widths[column] - std::min(widths[column], width_of(cell)), ' ');
      line += (alignments_[column] == 'r' ? padding + cell : cell + padding) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace jobwake
