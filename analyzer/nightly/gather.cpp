#include "analyzer/nightly/gather.hpp"

#include <fmt/format.h>

#include <csignal>

#include "analyzer/format/amounts.hpp"
#include "analyzer/nightly/guarded_workers.hpp"
#include "analyzer/nightly/summarize.hpp"
#include "lib/sys/acting_as.hpp"
#include "lib/sys/cpus.hpp"
#include "lib/sys/user.hpp"
#include "lib/upkeep/sifting.hpp"

namespace jobwake {
namespace {

constexpr uint64_t worker_memory_bytes = uint64_t{4} << 30;
constexpr std::chrono::seconds longest_summary{300};

/// Root squash closes a user's directory to root, which then reads it as that user.
uid_t reader_of(const fs::path& directory, uid_t owner) { return is_open_to_caller(directory) ? 0 : owner; }

auto with_access_to(const JobFolder& folder, const auto& work) {
  const ActingAsUser reader(reader_of(folder.directories.front(), folder.owner));
  return work();
}

/// One line for each owner, however many names they have taken.
std::vector<Skipped> lines_on_closed(const std::map<uid_t, std::vector<fs::path>>& by_owner) {
  std::vector<Skipped> lines;
  for (const auto& [owner, paths] : by_owner) {
    const std::string first = paths.front();
    lines.push_back(
        {owner, paths.size() == 1
                    ? fmt::format("{} cannot be read, so its jobs are missing", first)
                    : fmt::format("{} and {} more of {}'s cannot be read, so their jobs are missing", first,
                                  paths.size() - 1, user_name(owner))});
  }
  return lines;
}

/// A job's directory changes when the job ends, and has the date of its start. Clocks may differ by far less
/// than a day.
std::vector<JobFolder> candidates(const Gathering& gathering, std::vector<Skipped>& closed) {
  check_store(gathering.store);
  const std::string last_date = utc_date(gathering.span.until * 1'000'000);
  const uint64_t since = gathering.with_days_before().since;
  std::vector<JobFolder> folders;
  std::map<uid_t, std::vector<fs::path>> closed_by_owner;
  for (const UserDirectory& user : list_users(gathering.store, gathering.whose)) {
    const ActingAsUser reader(reader_of(user.path, user.owner));
    if (!is_open_to_caller(user.path) && user.path.filename() != "lost+found")
      closed_by_owner[user.owner].push_back(user.path);
    for (JobFolder& folder : list_folders(user)) {
      if (folder.changed_unix_us / 1'000'000 + day_s >= since && folder.first_date() <= last_date)
        folders.push_back(std::move(folder));
    }
  }
  closed = lines_on_closed(closed_by_owner);
  return folders;
}

void refresh(const Gathering& gathering, const SummaryCache& cache, const std::vector<JobFolder>& folders) {
  const auto fingerprint_of = [&](const JobFolder& folder) {
    return with_access_to(folder, [&] { return cache.fingerprint(folder); });
  };
  const auto perform = [&](size_t piece) {
    const JobFolder& folder = folders[piece];
    // Taken first, so that a file that changes while it is read is read again.
    std::string fingerprint = fingerprint_of(folder);
    if (const auto known = cache.load(folder);
        known && known->fingerprint == fingerprint && !known->provisional)
      return;
    FolderSummary summary;
    try {
      summary = with_access_to(folder, [&] { return summarize_folder(folder, gathering.settings); });
    } catch (const std::exception& error) {
      summary.skipped = {
          fmt::format("{} cannot be summed up: {}", folder.directories.front().native(), error.what())};
    }
    summary.fingerprint = std::move(fingerprint);
    cache.save(folder, summary);
  };
  const auto on_death = [&](size_t piece, int signal) {
    const JobFolder& folder = folders[piece];
    const std::string cause = signal == SIGPROF
                                  ? fmt::format("it took more than {} s", longest_summary.count())
                                  : "its reader died of " + signal_name(signal);
    cache.save(
        folder,
        {.fingerprint = fingerprint_of(folder),
         .skipped = {fmt::format("{} cannot be summed up: {}", folder.directories.front().native(), cause)},
         .provisional = signal == SIGKILL || signal == SIGTERM || signal == SIGINT});
  };
  const auto on_progress = [&](size_t done) {
    if (gathering.on_progress) gathering.on_progress(done, folders.size());
  };
  constexpr size_t most_readers = 8;
  run_guarded({folders.size(), perform, on_death, on_progress, worker_memory_bytes, longest_summary},
              std::clamp<size_t>(allowed_cpus(0).size(), 1, most_readers));
}

}  // namespace

void summarize_shard(const Gathering& gathering, size_t shard, size_t shards) {
  std::vector<Skipped> closed;
  std::vector<JobFolder> folders = candidates(gathering, closed);
  // By name, since the shards see the store at different times.
  std::erase_if(folders, [&](const JobFolder& folder) {
    return std::hash<std::string>()(folder.job) % shards != shard;
  });
  if (!folders.empty())
    refresh(gathering, SummaryCache(gathering.store, gathering.cache, gathering.settings), folders);
}

std::vector<Skipped> gather(const Gathering& gathering,
                            const std::function<void(const JobFolder&, FolderSummary)>& take) {
  std::vector<Skipped> closed;
  const std::vector<JobFolder> folders = candidates(gathering, closed);
  if (folders.empty()) return closed;
  SummaryCache cache(gathering.store, gathering.cache, gathering.settings);
  refresh(gathering, cache, folders);
  if (const std::string cause = cache.collect_unsaved(); !cause.empty() && gathering.on_cache_fault) {
    gathering.on_cache_fault(cause +
                             "; the report is whole, but the next one must read these jobs again. "
                             "--cache DIR keeps their summaries elsewhere");
  }
  for (const JobFolder& folder : folders) {
    std::optional<FolderSummary> summary = cache.load(folder);
    take(folder, summary ? std::move(*summary)
                         : FolderSummary{.skipped = {fmt::format(
                                             "the summary of {} is too large, or was removed meanwhile",
                                             folder.directories.front().native())}});
  }
  return closed;
}

}  // namespace jobwake
