#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "analyzer/nightly/print/night_formats.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t most_concerns_in_mail = 10;
constexpr size_t most_rows_in_mail = 8;

std::string concerns_text(const Night& night) {
  std::string text = "\nNew or worse\n";
  size_t count = 0;
  for (const Concern& concern : night.concerns) {
    if (concern.trend == Concern::Trend::as_before || ++count > most_concerns_in_mail) continue;
    const std::string indent(count < 10 ? 5 : 6, ' ');
    text += fmt::format("  {}. {}. {}\n{}{}\n{}Next: {}\n", count, concern_label(concern),
                        printable(concern.summary), indent, printable(concern_owners(concern)), indent,
                        printable(concern.next_step));
  }
  if (count > most_concerns_in_mail)
    text += fmt::format("  The page and the JSON have {} more.\n", count_text(count - most_concerns_in_mail));
  return count == 0 ? text + "  " + no_concerns_sentence(night) + "\n" : text;
}

std::string night_table_text(const NightTable& shown) {
  Table table(shown.alignments);
  table.add(shown.heads);
  for (const NightTable::Row& row : shown.rows) table.add(row.cells);
  const std::string aligned = table.text();
  std::string text = "\n" + shown.title + "\n";
  for (size_t line = 0, start = 0; start < aligned.size(); ++line) {
    const size_t end = aligned.find('\n', start) + 1;
    text += aligned.substr(start, end - start);
    start = end;
    if (line == 0) continue;
    const NightTable::Row& row = shown.rows[line - 1];
    if (!row.note.empty()) text += "      " + printable(row.note) + "\n";
    if (row.jobs)
      text += fmt::format("      Job{}: {}\n", row.jobs->jobs.size() == 1 ? "" : "s",
                          printable(first_few(row.jobs->job_ids())));
  }
  return shown.left_out == 0 ? text : text + fmt::format("  and {} more\n", count_text(shown.left_out));
}

}  // namespace

std::string night_text(const Night& night) {
  std::string text = printable(night_title(night)) + "\n" + join(night_headline(night), " ") + "\n";
  if (!night.jobs.empty()) text += concerns_text(night);
  for (const NightTable& table : trouble_tables(night, most_rows_in_mail)) text += night_table_text(table);
  for (const NightTable& table : usage_tables(night, most_rows_in_mail, most_rows_in_mail))
    text += night_table_text(table);
  text += "\nCoverage\n";
  for (const std::string& line : coverage_lines(night, most_rows_in_mail))
    text += "  " + printable(line) + "\n";
  return text;
}

}  // namespace jobwake
