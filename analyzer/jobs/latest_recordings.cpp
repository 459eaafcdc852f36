#include "analyzer/jobs/latest_recordings.hpp"

#include <fcntl.h>
#include <algorithm>
#include <set>

#include "analyzer/jobs/job_name.hpp"
#include "lib/slurm/account.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {

namespace {

/// One user's directory of one date. Its jobs are many, so only the few that are read get a path.
struct Day {
  fs::path path;
  std::vector<std::string> names;
};

/// One job's directory of one day.
struct Candidate {
  const Day* day = nullptr;
  const std::string* name = nullptr;
  /// None of its steps has started later. At first that is known only from the directory's own time.
  uint64_t latest_start_us = 0;
  uint64_t earliest_start_us = 0;
};

std::string job_of(const std::string& name) { return without_component(parse_job_directory(name).job); }

std::vector<Candidate> latest_changed_first(const std::vector<Day>& days) {
  std::vector<Candidate> candidates;
  for (const Day& day : days) {
    const Fd directory(::open(day.path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    for (const std::string& name : day.names) {
      struct stat status {};
      if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0)
        candidates.push_back({&day, &name, modified_ns(status) / 1000 + clock_slack_s * 1'000'000});
    }
  }
  std::ranges::sort(candidates, std::greater(), &Candidate::latest_start_us);
  return candidates;
}

/// False if it has no recording.
bool read_starts(Candidate& candidate) {
  const std::vector<fs::path> files = list_recordings(candidate.day->path / *candidate.name);
  const uint64_t bound_us = std::exchange(candidate.latest_start_us, 0);
  candidate.earliest_start_us = UINT64_MAX;
  for (const fs::path& file : files) {
    const std::optional<uint64_t> start_us = start_in_name(file.filename().native());
    candidate.latest_start_us = std::max(candidate.latest_start_us, start_us.value_or(bound_us));
    candidate.earliest_start_us = std::min(candidate.earliest_start_us, start_us.value_or(0));
  }
  return !files.empty();
}

/// Those of one day that may be among its `count` latest. A few more stand in for any that cannot be read, or
/// that only go on from the day before.
std::set<std::string> latest_jobs_of(const std::vector<Day>& days, size_t count) {
  constexpr size_t spare = 16;
  std::multiset<uint64_t> latest_starts_us;
  const auto is_too_early = [&](const Candidate& each) {
    return latest_starts_us.size() > spare && latest_starts_us.size() - spare == count &&
           each.latest_start_us < *latest_starts_us.begin();
  };
  std::vector<Candidate> seen;
  for (Candidate& candidate : latest_changed_first(days)) {
    if (is_too_early(candidate)) break;
    if (!read_starts(candidate)) continue;
    seen.push_back(candidate);
    latest_starts_us.insert(candidate.earliest_start_us);
    if (latest_starts_us.size() > spare && latest_starts_us.size() - spare > count)
      latest_starts_us.erase(latest_starts_us.begin());
  }
  std::set<std::string> jobs;
  for (const Candidate& candidate : seen) {
    if (!is_too_early(candidate)) jobs.insert(job_of(*candidate.name));
  }
  return jobs;
}

}  // namespace

std::vector<fs::path> latest_recordings(const fs::path& store, Whose whose, size_t limit) {
  std::vector<fs::path> paths;
  std::set<std::string> jobs;
  std::set<fs::path> owners;
  for (const auto& [date, day_paths] : list_days(store, whose)) {
    std::vector<Day> days;
    for (const fs::path& path : day_paths) {
      // Once the jobs are chosen, only their owners' days can have more of them.
      if (jobs.size() < limit || owners.contains(path.parent_path()))
        days.push_back({path, list_directory(path)});
    }
    if (jobs.size() < limit) jobs.merge(latest_jobs_of(days, limit));
    for (const Day& day : days) {
      for (const std::string& name : day.names) {
        if (!jobs.contains(job_of(name))) continue;
        owners.insert(day.path.parent_path());
        std::ranges::move(list_recordings(day.path / name), std::back_inserter(paths));
      }
    }
  }
  return paths;
}

}  // namespace jobwake
