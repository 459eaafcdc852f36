#include "analyzer/cluster/gather.hpp"

#include <fmt/format.h>

#include <csignal>

#include "analyzer/cluster/guarded_workers.hpp"
#include "analyzer/cluster/summarize.hpp"
#include "analyzer/profile/wording.hpp"
#include "lib/sys/cpus.hpp"

namespace jobwake {
namespace {

constexpr uint64_t worker_memory_bytes = uint64_t{4} << 30;
constexpr std::chrono::seconds longest_summary{300};

/// A job's directory changes when the job ends, and has the date of its start. Clocks may differ by far less
/// than a day.
std::vector<JobFolder> candidates(const Gathering& gathering, std::vector<Skipped>& closed) {
  check_store(gathering.store);
  const std::string last_date = utc_date(gathering.span.until * 1'000'000);
  const uint64_t since = gathering.with_days_before().since;
  std::vector<JobFolder> folders;
  for (const UserDirectory& user : list_users(gathering.store, gathering.whose)) {
    if (::access(user.path.c_str(), R_OK | X_OK) != 0 && user.path.filename() != "lost+found")
      closed.push_back(
          {user.owner, fmt::format("{} cannot be read, so its jobs are missing", user.path.native())});
    for (JobFolder& folder : list_folders(user)) {
      if (folder.changed_unix_us / 1'000'000 + day_s >= since && folder.first_date() <= last_date)
        folders.push_back(std::move(folder));
    }
  }
  return folders;
}

void refresh(const Gathering& gathering, const SummaryCache& cache, const std::vector<JobFolder>& folders) {
  const auto perform = [&](size_t piece) {
    const JobFolder& folder = folders[piece];
    // Taken first, so that a file that changes while it is read is read again.
    std::string fingerprint = cache.fingerprint(folder);
    if (const auto known = cache.load(folder);
        known && known->fingerprint == fingerprint && !known->provisional)
      return;
    FolderSummary summary;
    try {
      summary = summarize_folder(folder, gathering.settings);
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
        {.fingerprint = cache.fingerprint(folder),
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
  const SummaryCache cache(gathering.store, gathering.cache, gathering.settings);
  refresh(gathering, cache, folders);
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
