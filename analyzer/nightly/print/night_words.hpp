// The sentences and tables that the nightly text and page share.
#pragma once

#include "analyzer/nightly/night.hpp"

namespace jobwake {

std::string hours_text(double hours);
/// As in "a, b, c and 4 more".
std::string first_few(const std::vector<std::string>& names, size_t count = 3);

std::string night_title(const Night& night);
/// The totals, and the waste in them.
std::vector<std::string> night_headline(const Night& night);

std::string_view trend_name(Concern::Trend trend);
/// As in "new, 12.5 core-hours".
std::string concern_label(const Concern& concern);
/// Who owns it, and its jobs.
std::string concern_owners(const Concern& concern);
/// The one that tells most of a job.
std::string command_for(const JobSummary& job);
/// For when nothing is new or worse.
std::string no_concerns_sentence(const Night& night);

struct NightTable {
  struct Row {
    std::vector<std::string> cells;
    const Usage* usage = nullptr;  ///< For a bar.
    std::string note;              ///< For a line of its own.
    const JobSet* jobs = nullptr;  ///< Those to name, if the row is about a few.
    std::string command;           ///< That tells more.
  };

  std::string title;
  std::string alignments;  ///< As for `Table`.
  std::vector<std::string> heads;
  std::vector<Row> rows;
  size_t left_out = 0;
  std::string note_head;
};

/// Those that have rows, each cut to `most_rows`.
std::vector<NightTable> trouble_tables(const Night& night, size_t most_rows);
/// Those that show waste are cut to `most_of_waste`.
std::vector<NightTable> usage_tables(const Night& night, size_t most_rows, size_t most_of_waste);

std::vector<std::string> coverage_lines(const Night& night, size_t most_of_a_kind);

}  // namespace jobwake
