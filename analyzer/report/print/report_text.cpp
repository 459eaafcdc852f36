#include "analyzer/report/print/report_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/own_code.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/diagnose/print/task_groups_formats.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "analyzer/report/print/gpu_report.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Cells = std::vector<std::string>;

std::string rank_text(uint32_t rank) { return rank == no_rank ? "script" : std::to_string(rank); }

class TextReport {
 public:
  TextReport(const Report& report, double min_share)
      : report_(report), profile_(report.profile), min_share_(min_share) {}

  std::string text() const {
    std::string page = report_.job_sentence + "\n";
    if (!report_.why.empty()) page += report_.why + "\n";
    page += report_.time_sentence + "\n";
    for (const Finding& finding : report_.findings) {
      if (finding.stake == Stake::none) page += printable(finding.summary) + "\n";
    }
    if (!report_.pointer_to_diagnose.empty()) page += report_.pointer_to_diagnose + "\n";
    const std::string listed = findings();
    page += listed.empty() ? "Next: " + report_.next_step + "\n" : listed;
    page += request();
    if (!profile_.ranks.empty())
      page += activities() + programs() + functions() + mpi_calls() + files() + blocking() +
              gpu_sections(profile_, min_share_) + call_tree() + resources();
    return page + allocation() + array_tasks() + steps() + coverage();
  }

 private:
  bool shown(uint64_t time_us) const { return time_us > 0 && profile_.share(time_us) >= min_share_; }
  bool several_ranks() const { return profile_.ranks.size() > 1; }
  std::string name_at(uint32_t location) const {
    return short_function_name(profile_.function_at(location).name);
  }

  Table spread_table(const Cells& last_headings) const {
    Cells headings =
        several_ranks() ? Cells{"share", "min", "mean", "max", "at rank"} : Cells{"share", "time"};
    Table table(std::string(headings.size(), 'r') + std::string(last_headings.size(), 'l'));
    headings.insert(headings.end(), last_headings.begin(), last_headings.end());
    table.add(headings);
    return table;
  }

  Cells spread_row(const Spread& time_us, const Cells& last_cells) const {
    Cells cells{percent_text(profile_.share(time_us.total)),
                duration_text(static_cast<double>(several_ranks() ? time_us.min : time_us.total))};
    if (several_ranks()) {
      cells.insert(cells.end(), {duration_text(time_us.mean), duration_text(static_cast<double>(time_us.max)),
                                 rank_text(time_us.max_rank)});
    }
    cells.insert(cells.end(), last_cells.begin(), last_cells.end());
    return cells;
  }

  std::string activities() const {
    Table table = spread_table({""});
    using enum Activity;
    for (const Activity activity : {compute, mpi, cuda, openmp_wait, io, pipe, socket, terminal,
                                    other_blocking, cpu_wait, unsampled, unobserved}) {
      const Spread& time_us = profile_.time_in(activity);
      const bool always_shown = activity <= cpu_wait;
      if (always_shown || profile_.share(time_us.total) >= 0.0005)
        table.add(spread_row(time_us, {std::string(words_for(activity, profile_).label)}));
    }
    std::string section = "\nTime per rank\n" + table.text();
    if (shown(profile_.idle_us)) {
      section += fmt::format(
          "  Not counted: {} per rank of helper threads asleep and of processes waiting for each other.\n",
          duration_text(ratio(profile_.idle_us, profile_.ranks.size())));
    }
    return section;
  }

  std::string programs() const {
    constexpr size_t most_listed = 12;
    const std::vector<ProgramUse>& all = profile_.programs;
    if (all.size() < 2) return "";
    Table table("rrrrrrrl");
    table.add({"share", "CPU time", "runs", "failed", "peak memory", "read", "written", "program"});
    size_t count = 0;
    for (const ProgramUse& program : all) {
      const double share = std::min(1.0, ratio(program.cpu_us, profile_.cpu_us));
      if (count == most_listed || (share < min_share_ && program.failures == 0 && program.pipe_wait_us == 0))
        continue;
      table.add({percent_text(share), duration_text(static_cast<double>(program.cpu_us)),
                 count_text(program.runs), count_text(program.failures),
                 program.peak_rss_bytes == 0 ? "-" : bytes_text(static_cast<double>(program.peak_rss_bytes)),
                 bytes_text(static_cast<double>(program.read_bytes)),
                 bytes_text(static_cast<double>(program.written_bytes)), program.name});
      ++count;
    }
    return count < 2 && !unsampled_program(profile_) ? "" : "\nPrograms, by their CPU time\n" + table.text();
  }

  std::string mpi_calls() const {
    constexpr size_t most_listed = 8;
    Table table("rrrrll");
    table.add({"per rank", "waiting", "calls", "mean size", "call", "from"});
    size_t count = 0;
    for (const MpiCallSite& site : profile_.mpi.call_sites) {
      if (count == most_listed || !shown(static_cast<uint64_t>(site.time_us))) break;
      table.add({duration_text(site.time_us / static_cast<double>(profile_.ranks.size())),
                 percent_text(site.wait_us / site.time_us, 0), count_text(site.count),
                 mpi_function(site.function).has_size() ? bytes_text(ratio(site.bytes, site.count)) : "",
                 mpi_name(site.function),
                 site.location == no_location ? "" : function_and_line(profile_.names, site.location)});
      ++count;
    }
    if (count == 0) return "";
    std::string section = "\nMPI calls, and their part that waits for a late rank\n" + table.text();
    if (const std::optional<ParallelEfficiency>& parallel = report_.parallel_efficiency) {
      section +=
          fmt::format("  Load balance is {}, and communication efficiency {}.\n",
                      percent_text(parallel->load_balance, 0), percent_text(parallel->communication, 0));
    }
    return section;
  }

  std::string files() const {
    constexpr size_t most_listed = 8;
    Table table("rlrrrlll");
    table.add({"time", "mostly", "bytes", "request", "ranks", "type", "file", "from"});
    size_t count = 0;
    for (const FileRow& row : profile_.files) {
      if (count == most_listed || !shown(static_cast<uint64_t>(row.time_us()))) break;
      const double bytes = row.read_bytes() + row.written_bytes();
      const std::optional<uint64_t> request_bytes = row.usual_request_bytes();
      const uint32_t line = calling_line_of(profile_, row);
      table.add({duration_text(row.time_us()), std::string(file_operation_name(row.longest_operation())),
                 bytes < 1 ? "" : bytes_text(bytes),
                 request_bytes ? bytes_text(static_cast<double>(*request_bytes)) : "",
                 row.ranks.empty() ? "script" : count_text(row.ranks.size()), row.file_system,
                 row.path.empty() ? "[unknown]" : row.path,
                 line == no_location ? "" : function_and_line(profile_.names, line)});
      ++count;
    }
    return count == 0 ? "" : "\nFiles, estimated from samples, over all ranks\n" + table.text();
  }

  std::string functions() const {
    Table table = spread_table({"function", "hottest line"});
    size_t count = 0;
    for (const HotFunction& function : profile_.functions) {
      if (!shown(function.self_us.total)) break;
      const bool inlined = profile_.names.locations[function.location].inlined;
      table.add(spread_row(function.self_us, {name_at(function.location) + (inlined ? " (inlined)" : ""),
                                              place_text(profile_, function.location)}));
      ++count;
    }
    return count == 0 ? "" : "\nHottest functions, by their own CPU time\n" + table.text();
  }

  std::string blocking() const {
    Table table("rrlll");
    table.add({"share", "mean", "blocked in", "from", ""});
    size_t count = 0;
    for (const BlockingPlace& place : profile_.blocking_places) {
      if (!shown(place.time_us)) break;
      table.add({percent_text(profile_.share(place.time_us)),
                 duration_text(ratio(place.time_us, profile_.ranks.size())), place.wait.words(),
                 name_at(place.location), place_text(profile_, place.location)});
      ++count;
    }
    return count == 0 ? "" : "\nWhere threads blocked\n" + table.text();
  }

  void add_calls(Table& table, const CallNode& parent, size_t depth) const {
    constexpr size_t max_indent = 40;
    for (const uint32_t id : parent.children) {
      const CallNode& node = profile_.nodes[id];
      if (!shown(node.total_us.total)) break;
      if (depth == 0 && is_startup(profile_, node) && !shown(node.self_cpu_us)) {
        add_calls(table, node, 0);
        continue;
      }
      const bool inlined = profile_.names.locations[node.location].inlined;
      table.add(spread_row(node.total_us, {std::string(std::min(depth, max_indent), ' ') +
                                               name_at(node.location) + (inlined ? " (inlined)" : ""),
                                           depth == 0 ? "" : line_text(profile_.names, node.call_site)}));
      if (!is_opaque(node.activity)) add_calls(table, node, depth + 1);
    }
  }

  std::string call_tree() const {
    Table table = spread_table({"function", "called at"});
    add_calls(table, profile_.nodes[root_node], 0);
    return fmt::format("\nCall tree, down to {:g}% of the time and to calls of {}{}\n{}", min_share_ * 100,
                       words_for(Activity::mpi, profile_).label,
                       profile_.time_in(Activity::cuda).total > 0 ? " and CUDA" : "", table.text());
  }

  std::string resources() const {
    Table table("rrrrl");
    table.add({"min", "mean", "max", "at rank"});
    const auto add = [&](const Spread& bytes, const char* label) {
      table.add({bytes_text(static_cast<double>(bytes.min)), bytes_text(bytes.mean),
                 bytes_text(static_cast<double>(bytes.max)), rank_text(bytes.max_rank), label});
    };
    add(profile_.peak_rss_bytes, "peak memory");
    add(profile_.read_bytes, "read from files");
    add(profile_.written_bytes, "written to files");
    return "\nMemory and I/O per rank\n" + table.text();
  }

  std::string allocation() const {
    const Allocation& given = profile_.allocation;
    if (profile_.job.job_id == 0 || given.cpus == 0) return "";
    const std::string use =
        given.unused_cpus == 0 ? ""
                               : ", of which nothing that was profiled used " + count_text(given.unused_cpus);
    return fmt::format(
        "\nAllocation\n  {}{}{}.\n  {}\n", count_of(given.cpus, "CPU"), use,
        given.unused_nodes.empty() ? "" : ", among them all on " + printable(given.unused_nodes),
        report_.account_sentence);
  }

  std::string array_tasks() const {
    std::vector<const JobOutline*> tasks;
    tasks.reserve(profile_.array_tasks.size());
    for (const JobOutline& task : profile_.array_tasks) tasks.push_back(&task);
    if (tasks.empty()) return "";
    std::ranges::sort(tasks, [](auto* a, auto* b) { return a->elapsed_us < b->elapsed_us; });
    const auto time_of = [](const JobOutline* task) {
      return duration_text(static_cast<double>(task->elapsed_us));
    };
    return fmt::format("{}  Elapsed: {} at least, {} in the median, {} at most ({}).\n",
                       task_groups_text(report_.task_groups), time_of(tasks.front()),
                       time_of(tasks[tasks.size() / 2]), time_of(tasks.back()), printable(tasks.back()->job));
  }

  std::string steps() const {
    constexpr size_t most_listed = 20;
    constexpr size_t most_command_bytes = 200;
    const std::vector<StepOutline>& all = profile_.job.steps;
    Table table("lrlrll");
    table.add({"step", "ranks", "nodes", "elapsed", "state", "command"});
    for (const StepOutline& step : std::span(all).first(std::min(all.size(), most_listed))) {
      std::string command;
      for (const std::string& word : step.command)
        command += command.size() < most_command_bytes ? shell_word(word) + " " : "";
      table.add({step.id, count_text(step.rank_count()), step.node_list,
                 duration_text(static_cast<double>(step.elapsed_us)), ending_text(step.fate, step.ending),
                 command});
    }
    const std::string more =
        all.size() > most_listed ? fmt::format("  and {} more\n", count_text(all.size() - most_listed)) : "";
    return fmt::format("\nSteps of {}, from {}\n{}{}", printable(profile_.job.user),
                       local_time_text(profile_.job.started_unix_us), table.text(), more);
  }

  std::string findings() const {
    std::string section;
    size_t number = 0;
    for (const Finding& finding : report_.findings) {
      if (finding.stake == Stake::none || finding.stake == Stake::request) continue;
      section += fmt::format("  {}. {}\n", ++number, printable(finding.summary));
      if (!finding.evidence.empty()) section += "     " + printable(finding.evidence) + "\n";
      if (finding.stake_us >= least_shown_stake_us)
        section += "     At stake: " + core_time_text(finding.stake_us) + ".\n";
      if (finding.stake == Stake::risk) section += "     This is a risk, and has cost no core time.\n";
      section += "     Next: " + printable(finding.next_step) + "\n";
    }
    return section.empty() ? "" : "\nFindings, by the core time at stake\n" + section;
  }

  std::string request() const {
    std::string section;
    for (const Finding& finding : report_.findings) {
      if (finding.stake == Stake::request)
        section += fmt::format("  {} {}\n    {}\n", finding.summary, finding.evidence, finding.next_step);
    }
    return section.empty() ? "" : "\nTo ask for next time, with the same input\n" + section;
  }

  std::string coverage() const { return "\nCoverage\n  " + join(report_.coverage_sentences, "\n  ") + "\n"; }

  const Report& report_;
  const Profile& profile_;
  double min_share_;
};

}  // namespace

std::string report_text(const Report& report, double min_share) {
  return TextReport(report, min_share).text();
}

}  // namespace jobwake
