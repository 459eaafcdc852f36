#include "analyzer/admin/print/admin_formats.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/format/table.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

std::string_view check_status_name(Check::Status status) {
  constexpr std::string_view names[] = {"ok", "warning", "problem"};
  return names[static_cast<size_t>(status)];
}

size_t count_with(const std::vector<Check>& checks, Check::Status status) {
  return std::ranges::count_if(checks, [&](const Check& check) { return check.status == status; });
}

}  // namespace

std::string checks_text(const std::vector<Check>& checks) {
  const size_t problems = count_with(checks, Check::Status::problem);
  const size_t warnings = count_with(checks, Check::Status::warning);
  std::string text = problems + warnings == 0 ? "All is well.\n"
                                              : fmt::format("{} and {}.\n", count_of(problems, "problem"),
                                                            count_of(warnings, "warning"));
  for (size_t i = 0; i < checks.size(); ++i) {
    const Check& check = checks[i];
    const bool of_nodes = !check.nodes.empty();
    if (i == 0 || (of_nodes && checks[i - 1].nodes.empty()))
      text += of_nodes ? "\nCompute nodes\n" : "\nThis machine\n";
    text += fmt::format("  {:<8} {}{}: {}\n", check_status_name(check.status), check.name,
                        of_nodes ? " on " + printable(check.nodes) : "", printable(check.found));
    if (!check.remedy.empty()) text += fmt::format("           Next: {}\n", printable(check.remedy));
  }
  return text;
}

std::string checks_json(const std::vector<Check>& checks) {
  Json all{{"schema", json_schema},
           {"problems", count_with(checks, Check::Status::problem)},
           {"warnings", count_with(checks, Check::Status::warning)},
           {"checks", Json::array()}};
  for (const Check& check : checks) {
    all["checks"].push_back({{"name", check.name},
                             {"status", check_status_name(check.status)},
                             {"found", check.found},
                             {"remedy", or_null(check.remedy)},
                             {"nodes", or_null(check.nodes)}});
  }
  return json_text(all);
}

std::string prune_text(const PruneOutcome& outcome) {
  const auto size = [](uint64_t bytes) { return bytes_text(static_cast<double>(bytes)); };
  const bool dry = outcome.dry_run;
  std::string text = fmt::format(
      "{} {} and {} of code, {} in all. {} {} of {}. {} {} in {}{}.\n", dry ? "Would remove" : "Removed",
      count_of(outcome.removed_jobs.size(), "job"), count_of(outcome.removed_binaries, "kept file"),
      size(outcome.freed_bytes), dry ? "Would pack" : "Packed", count_of(outcome.packed_files, "file"),
      count_of(outcome.packed_jobs, "job"), dry ? "That would leave" : "That leaves",
      count_of(outcome.kept_jobs, "job"), size(outcome.kept_bytes),
      outcome.running_jobs == 0 ? "" : fmt::format(", {} of them running", count_text(outcome.running_jobs)));
  for (const std::string& note : outcome.notes) text += "Note: " + printable(note) + ".\n";
  if (!dry || outcome.removed_jobs.empty()) return text;
  Table table("LlLrL");
  table.add({"JOB", "USER", "LAST WRITTEN", "SIZE", "LIMIT"});
  for (const PrunedJob& job : outcome.removed_jobs)
    table.add({job.job, user_name(job.owner), local_time_text(job.written_unix_us), size(job.size_bytes),
               job.limit});
  return text + "\n" + table.text();
}

std::string prune_json(const PruneOutcome& outcome) {
  Json removed = Json::array();
  for (const PrunedJob& job : outcome.removed_jobs) {
    removed.push_back({{"id", job.job},
                       {"user", user_name(job.owner)},
                       {"written", to_seconds(job.written_unix_us)},
                       {"bytes", job.size_bytes},
                       {"limit", job.limit}});
  }
  return json_text({{"schema", json_schema},
                    {"dry_run", outcome.dry_run},
                    {"removed_jobs", removed},
                    {"removed_binaries", outcome.removed_binaries},
                    {"freed_bytes", outcome.freed_bytes},
                    {"kept_jobs", outcome.kept_jobs},
                    {"kept_bytes", outcome.kept_bytes},
                    {"other_bytes", outcome.other_bytes},
                    {"running_jobs", outcome.running_jobs},
                    {"packed_jobs", outcome.packed_jobs},
                    {"packed_files", outcome.packed_files},
                    {"notes", outcome.notes},
                    {"problems", outcome.problems}});
}

std::string ready_store_text(const ReadyStore& store) {
  std::string text = store.summary + "\n";
  if (!store.next_step.empty()) text += "Next: " + store.next_step + "\n";
  return text;
}

}  // namespace jobwake
