#include "analyzer/nightly/print/night_words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/terminal.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

std::string part_text(double part, double whole) { return whole > 0 ? percent_text(part / whole, 0) : "-"; }

NightTable table_of(NightTable table, const auto& items, size_t most_rows, const auto& row_of) {
  for (const auto& item : items) {
    if (table.rows.size() == most_rows) break;
    table.rows.push_back(row_of(item));
  }
  table.left_out = items.size() - table.rows.size();
  return table;
}

NightTable breakdown_table(const Night& night, const Breakdown& breakdown, size_t most_rows) {
  const bool has_gpus = night.totals.usage.gpus > 0;
  NightTable table{"By " + breakdown.by, "lrrr", {breakdown.by, "jobs", "core-h", "share"}};
  const auto add_columns = [&](const char* alignments, std::initializer_list<std::string> heads) {
    table.alignments += alignments;
    table.heads.insert(table.heads.end(), heads);
  };
  if (breakdown.has_waste) add_columns("rrrr", {"wasted", "waiting", "idle", "hung"});
  if (breakdown.has_waste && has_gpus) add_columns("rr", {"GPU-h", "idle GPU-h"});
  if (breakdown.names_modules) add_columns("l", {"in"});
  return table_of(table, breakdown.rows, most_rows, [&](const UsageRow& row) {
    const Usage& usage = row.usage;
    std::vector<std::string> cells{row.name.empty() ? "(none)" : row.name, count_text(row.of.jobs.size()),
                                   hours_text(usage.cores), part_text(usage.cores, night.totals.usage.cores)};
    if (breakdown.has_waste) {
      for (const double hours :
           {usage.wasted(), usage.waiting(), usage.idle(), usage.hang(), usage.gpus, usage.idle_gpus})
        cells.push_back(hours_text(hours));
    } else {
      cells.push_back(row.detail);
    }
    cells.resize(table.heads.size());
    return NightTable::Row{cells, &usage};
  });
}

NightTable census_table(const Night& night, size_t most_rows) {
  static const std::map<std::string, std::string> kinds{
      {"mpi", "MPI"}, {"blas", "BLAS"}, {"cuda", "CUDA"}, {"gpu", "GPU"}, {"gpu_code", "built for"}};
  NightTable table{"Libraries and GPUs in use", "Llrrr", {"kind", "name", "jobs", "users", "core-h"}};
  std::map<std::string, size_t> counts;
  for (const UsageRow& row : night.census) {
    if (++counts[row.detail] > most_rows) {
      ++table.left_out;
      continue;
    }
    table.rows.push_back({{kinds.at(row.detail), row.name, count_text(row.of.jobs.size()),
                           count_text(row.of.users.size()), hours_text(row.usage.cores)}});
  }
  return table;
}

void drop_empty(std::vector<NightTable>& tables) {
  std::erase_if(tables, [](const NightTable& table) {
    return table.rows.empty() || (table.rows.size() == 1 && table.rows[0].cells[0] == "(none)");
  });
}

std::string account_words(const Usage& usage) {
  std::vector<std::string> parts;
  for (const CorePart part : core_parts) {
    const bool is_notable = usage.account[part] >= usage.cores * 0.005;
    if (is_notable || part == CorePart::work)
      parts.push_back(
          fmt::format("{} {}", part_text(usage.account[part], usage.cores), words_for(part).label));
  }
  return fmt::format("The core-hours were {}.", join(parts, ", "));
}

std::string as_sentence(std::string text) {
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text + ".";
}

}  // namespace

std::string hours_text(double hours) {
  if (hours >= 100 || hours <= 0) return count_text(static_cast<uint64_t>(std::max(0.0, std::round(hours))));
  return fmt::format("{:.{}f}", hours, hours >= 10 ? 1 : hours >= 0.1 ? 2 : 4);
}

std::string first_few(const std::vector<std::string>& names, size_t count) {
  if (names.size() <= count) return join(names, ", ");
  return fmt::format("{} and {} more",
                     join({names.begin(), names.begin() + static_cast<ptrdiff_t>(count)}, ", "),
                     count_text(names.size() - count));
}

std::string night_title(const Night& night) {
  return fmt::format("Jobs{}{}, {}", night.only_user ? " of " + user_name(*night.only_user) : "",
                     night.clusters.empty() ? "" : " on " + night.clusters, span_text(night.span));
}

std::vector<std::string> night_headline(const Night& night) {
  if (night.jobs.empty() && !night.coverage.skipped.empty())
    return {fmt::format("No job of that time could be read: {} skipped, as listed under Coverage.",
                        count_of(night.coverage.skipped.size(), "file"))};
  if (night.jobs.empty()) return {"No profiled job ended in that time."};
  const Usage& all = night.totals.usage;
  const std::optional<double> explained = night.explained_share();
  std::vector<std::string> lines{
      fmt::format(
          "{} of {} used {} core-hours; {} failed{}.", count_of(night.jobs.size(), "profiled job"),
          count_of(night.totals.of.users.size(), "user"), hours_text(all.cores),
          night.failed_jobs() == 0 ? "none" : count_text(night.failed_jobs()),
          explained ? fmt::format(", {} of them for a known cause", percent_text(*explained, 0)) : ""),
      account_words(all)};
  if (all.gpus > 0)
    lines.push_back(fmt::format("Of {} GPU-hours, {} was idle.", hours_text(all.gpus),
                                part_text(all.idle_gpus, all.gpus)));
  return lines;
}

std::string_view trend_name(Concern::Trend trend) {
  constexpr std::string_view names[] = {"new", "worse", "as_before"};
  return names[static_cast<size_t>(trend)];
}

std::string concern_label(const Concern& concern) {
  const std::string lost = hours_text(concern.lost_hours) + " core-hours lost";
  if (concern.trend == Concern::Trend::is_new) return "New: " + lost;
  return fmt::format("Worse: {}, up from {} a day", lost, hours_text(concern.usual_hours));
}

std::string concern_owners(const Concern& concern) {
  const std::vector<std::string> owners = concern.owners();
  return fmt::format("Owner{}: {}. Job{}: {}.", owners.size() == 1 ? "" : "s", first_few(owners, 5),
                     concern.of.jobs.size() == 1 ? "" : "s", first_few(concern.of.job_ids(), 5));
}

std::string command_for(const JobSummary& job) {
  return fmt::format("jobwake {} {}", job.failure ? "diagnose" : "report", shell_word(job.run.job));
}

std::string no_concerns_sentence(const Night& night) {
  return night.days.size() == 1
             ? "Nothing."
             : fmt::format("Nothing, against the {} before.", count_of(night.days.size() - 1, "day"));
}

std::vector<NightTable> trouble_tables(const Night& night, size_t most_rows) {
  const auto row_about = [](const JobSet& jobs, std::vector<std::string> cells, std::string note) {
    return NightTable::Row{std::move(cells), nullptr, std::move(note), &jobs,
                           command_for(*jobs.costliest_first().front())};
  };
  const auto lasting_row = [&](const Concern& each) {
    return row_about(each.of,
                     {hours_text(each.lost_hours), hours_text(each.usual_hours), first_few(each.owners())},
                     each.summary);
  };
  const auto suspect_row = [&](const SuspectNode& each) {
    const JobSet& jobs = each.blamed_by;
    return row_about(
        jobs,
        {each.node, count_text(jobs.jobs.size()), count_text(each.jobs_on_it), first_few(jobs.user_names())},
        first_few(each.symptoms));
  };
  const auto failure_row = [&](const FailureGroup& each) {
    return row_about(
        each.of, {count_text(each.of.jobs.size()), hours_text(each.core_hours), each.signature},
        fmt::format("of {}{}{}", first_few(each.of.user_names()),
                    each.hidden == 0 ? "" : fmt::format("; {} went on after it", count_text(each.hidden)),
                    each.nodes.empty() ? "" : "; culprits on " + cut_to(each.nodes, 30)));
  };
  const auto lasting = std::ranges::find(night.concerns, Concern::Trend::as_before, &Concern::trend);
  std::vector<NightTable> tables{table_of({.title = "As on the days before",
                                           .alignments = "rrl",
                                           .heads = {"core-h", "usual", "owner"},
                                           .note_head = "what"},
                                          std::span(lasting, night.concerns.end()), most_rows, lasting_row),
                                 table_of({.title = "Suspect nodes, with the days before",
                                           .alignments = "lrrl",
                                           .heads = {"node", "odd one out", "its jobs", "users"},
                                           .note_head = "why"},
                                          night.suspects, most_rows, suspect_row),
                                 table_of({.title = "Failures",
                                           .alignments = "rrL",
                                           .heads = {"jobs", "core-h", "signature"},
                                           .note_head = "whose"},
                                          night.failures, most_rows, failure_row),
                                 {.title = "Hung jobs and on-hang",
                                  .alignments = "rl",
                                  .heads = {"jobs", "outcome"},
                                  .note_head = "whose"}};
  for (const auto& [jobs, outcome] : {std::pair{&night.cancelled_for_hang, "cancelled"},
                                      {&night.spared_in_trial, "would have been cancelled"}}) {
    if (!jobs->jobs.empty())
      tables.back().rows.push_back(
          row_about(*jobs, {count_text(jobs->jobs.size()), outcome}, "of " + first_few(jobs->user_names())));
  }
  drop_empty(tables);
  return tables;
}

std::vector<NightTable> usage_tables(const Night& night, size_t most_rows, size_t most_of_waste) {
  std::vector<NightTable> tables;
  tables.reserve(night.breakdowns.size() + 1);
  for (const Breakdown& breakdown : night.breakdowns)
    tables.push_back(breakdown_table(night, breakdown, breakdown.has_waste ? most_of_waste : most_rows));
  tables.push_back(census_table(night, most_rows));
  drop_empty(tables);
  return tables;
}

std::vector<std::string> coverage_lines(const Night& night, size_t most_of_a_kind) {
  const NightCoverage& coverage = night.coverage;
  std::vector<std::string> lines;
  if (const auto& booked = coverage.booked; booked && booked->jobs == 0) {
    lines.emplace_back("Slurm has no job as ended.");
  } else if (booked) {
    lines.push_back(fmt::format(
        "Profiles cover {} of the {} that Slurm has as ended, with {} of their {} core-hours.",
        count_text(booked->profiled_jobs), count_of(booked->jobs, "job"),
        part_text(booked->profiled_core_hours, booked->core_hours), hours_text(booked->core_hours)));
  }
  if (coverage.running_jobs > 0)
    lines.push_back(
        fmt::format("Still running, and counted when they end: {}.", count_of(coverage.running_jobs, "job")));
  for (const std::string& note : coverage.notes) lines.push_back(as_sentence(note));
  const auto add_some = [&](const auto& items, const char* noun, const auto& line_of) {
    for (size_t i = 0; i < std::min(items.size(), most_of_a_kind); ++i) lines.push_back(line_of(items[i]));
    if (items.size() > most_of_a_kind)
      lines.push_back(fmt::format("The JSON has {}.", count_of(items.size() - most_of_a_kind, noun)));
  };
  add_some(coverage.losses, "more cause", [](const Loss& loss) {
    return fmt::format("Lost from job{} {}{}: {}.", loss.jobs.size() == 1 ? "" : "s", first_few(loss.jobs),
                       loss.nodes.empty() ? "" : " on " + cut_to(loss.nodes, 60), loss.reason);
  });
  add_some(coverage.skipped, "more skipped file", [](const Skipped& each) {
    return fmt::format("Skipped, of {}: {}.", user_name(each.owner), each.reason);
  });
  return lines;
}

}  // namespace jobwake
