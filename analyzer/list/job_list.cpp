#include "analyzer/list/job_list.hpp"

#include <fmt/format.h>

#include "analyzer/account/build_profile.hpp"
#include "analyzer/account/core_account.hpp"
#include "analyzer/account/ending/inquiry.hpp"
#include "analyzer/account/ending/job_ending.hpp"
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/diagnose/signature.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// About that of 2,000 ranks, which takes a few tenths of a second to read.
constexpr uint64_t most_listed_bytes = uint64_t{16} << 20;

std::vector<Evidence> chosen_among(std::vector<Run> runs, const JobFilter& filter) {
  std::vector<Evidence> all;
  std::set<std::pair<uid_t, std::string>> later_runs;
  for (Run& run : runs) {
    const bool is_latest = later_runs.emplace(run.files.front().owner, run.files.front().step.job).second;
    if (filter.may_take(outline_of(run))) all.push_back({.run = std::move(run), .over = !is_latest});
  }
  inquire_where_needed(all);
  if (!filter.verdicts.empty())
    std::erase_if(all, [&](const Evidence& each) {
      return !filter.verdicts.contains(decide_ending(each).job.fate.verdict);
    });
  return all;
}

void add_outcome(const Evidence& evidence, Duration hang_time, ListedJob& listed) {
  if (!listed.job.fate.is_untroubled() && listed.job.fate.verdict != Verdict::running) {
    const Diagnosis diagnosis = diagnose(evidence, {.hang_time = hang_time, .read_dwarf = false});
    const bool has_program = !diagnosis.culprits.empty() && !diagnosis.culprits.front().program.empty();
    if (const std::optional<Signature> signature =
            signature_of(diagnosis, has_program ? diagnosis.culprits.front().program : listed.job.name)) {
      listed.cause = signature->wording.empty() ? signature->pattern : signature->wording;
      listed.cause_kind = diagnosis.cause ? diagnosis.cause->kind : "";
      return;
    }
  }
  listed.efficiency =
      account_of(build_profile({evidence.run}, {.read_dwarf = false, .largest_course = false})).efficiency();
}

ListedJob describe_job(const Evidence& evidence, Duration hang_time) {
  ListedJob listed{decide_ending(evidence).job};
  uint64_t bytes = 0;
  for (const NodeRecording& file : evidence.run.files) bytes += file.size_bytes;
  try {
    if (bytes <= most_listed_bytes) add_outcome(evidence, hang_time, listed);
  } catch (const std::runtime_error& error) {
    say(error.what());
  }
  return listed;
}

}  // namespace

std::vector<ListedJob> latest_jobs(const StoreChoice& choice, size_t limit, const JobFilter& filter) {
  const fs::path store = choice.store_path();
  std::vector<Evidence> chosen;
  // Ever more of the latest are read, until enough of them pass the filter.
  for (size_t count = limit;; count *= 8) {
    FoundRuns found = latest_runs(store, count);
    const bool is_all = found.runs.size() < count;
    if (found.runs.empty()) say(fmt::format("there are no recordings in {}", store.native()));
    chosen = chosen_among(std::move(found.runs), filter);
    if (!is_all && chosen.size() < limit) continue;
    for (const std::string& message : found.unreadable) say(message);
    break;
  }
  const std::chrono::seconds hang_time(settings_or_defaults(choice).hang_seconds);
  std::vector<ListedJob> jobs;
  for (const Evidence& evidence : std::span(chosen).first(std::min(chosen.size(), limit)))
    jobs.push_back(describe_job(evidence, hang_time));
  return jobs;
}

}  // namespace jobwake
