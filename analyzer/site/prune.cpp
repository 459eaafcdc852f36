#include "analyzer/site/prune.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "analyzer/profile/wording.hpp"
#include "analyzer/site/holdings.hpp"
#include "analyzer/site/packing.hpp"
#include "analyzer/site/walk.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

constexpr Duration one_day = 24h;

class Pruner {
 public:
  Pruner(const fs::path& store, const PruneRequest& request) : store_(store), request_(request) {
    struct stat status {};
    if (::stat(store.c_str(), &status) != 0) fail_errno("cannot read the store {}", store.native());
    check_store(store);
    group_ = status.st_gid;
    outcome_.dry_run = request.dry_run;
  }

  PruneOutcome run() {
    // Where Slurm cannot say, a job that has gone quiet may only be suspended.
    const RunningJobs running(7 * one_day);
    for (const UserDirectory& user : list_users(store_, whose_to_oversee(store_))) {
      const ActingAs as_owner(user.owner, group_);
      attempt([&] {
        if (user.path.filename() == "lost+found") return;
        open_below(store_, user.path);
        all_.push_back(survey_holdings(user, running));
      });
    }
    choose();
    for (Holdings& holdings : all_) {
      const ActingAs as_owner(holdings.user.owner, group_);
      carry_out(holdings);
    }
    if (unpacked_jobs_ > 0) {
      outcome_.notes.push_back(fmt::format(
          "{} of other users could be packed, but only by root: a file's owner says whose job it is",
          count_of(unpacked_jobs_, "job")));
    }
    return std::move(outcome_);
  }

 private:
  void attempt(const auto& work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      outcome_.problems.emplace_back(error.what());
    }
  }

  /// A job copies its binaries before its first checkpoint, so one that was used after the last job that is
  /// known to need it may be a new job's.
  bool is_spare(const HeldFile& file) const {
    const Duration grace = file.path.extension() == ".inventory" ? 30 * one_day : one_day;
    return file.needed_by == 0 && (file.used_unix_us <= file.last_need_unix_us + to_us(1s) ||
                                   file.used_unix_us + to_us(grace) < now_us_);
  }

  /// Gives the bytes that this frees.
  uint64_t mark_removed(Holdings& holdings, HeldJob& job, const char* limit) {
    job.removed = true;
    outcome_.removed_jobs.push_back(
        {holdings.user.owner, job.job, job.written_unix_us, job.size_bytes, limit});
    uint64_t freed = job.size_bytes;
    for (const size_t index : job.needs) {
      HeldFile& file = holdings.files[index];
      --file.needed_by;
      if (is_spare(file)) freed += file.size_bytes;
    }
    return freed;
  }

  void choose() {
    std::map<uid_t, uint64_t> user_bytes;
    uint64_t total_bytes = 0;
    std::vector<std::pair<Holdings*, HeldJob*>> oldest_first;
    for (Holdings& holdings : all_) {
      uint64_t bytes = holdings.size_bytes();
      outcome_.freed_bytes += bytes;
      for (const HeldFile& file : holdings.files) bytes -= is_spare(file) ? file.size_bytes : 0;
      user_bytes[holdings.user.owner] += bytes, total_bytes += bytes;
      for (HeldJob& job : holdings.jobs) oldest_first.emplace_back(&holdings, &job);
    }
    std::stable_sort(oldest_first.begin(), oldest_first.end(), [](const auto& a, const auto& b) {
      return a.second->written_unix_us < b.second->written_unix_us;
    });
    const auto remove_if = [&](const char* limit, const auto& exceeds) {
      for (const auto& [holdings, job] : oldest_first) {
        uint64_t& own_bytes = user_bytes[holdings->user.owner];
        if (job->running || job->removed || !exceeds(*job, own_bytes)) continue;
        const uint64_t freed = mark_removed(*holdings, *job, limit);
        own_bytes -= freed, total_bytes -= freed;
      }
    };
    const uint64_t max_user_bytes = request_.max_user_bytes.value_or(UINT64_MAX);
    const uint64_t max_bytes = request_.max_bytes.value_or(UINT64_MAX);
    remove_if("age", [&](const HeldJob& job, uint64_t /*own*/) {
      return request_.max_age_s && job.written_unix_us <= now_us_ &&
             (now_us_ - job.written_unix_us) / 1'000'000 >= *request_.max_age_s;
    });
    remove_if("user_size", [&](const HeldJob& /*job*/, uint64_t own) { return own > max_user_bytes; });
    remove_if("total_size",
              [&](const HeldJob& /*job*/, uint64_t /*own*/) { return total_bytes > max_bytes; });

    outcome_.kept_bytes = total_bytes;
    outcome_.freed_bytes -= total_bytes;
    const auto note_excess = [&](const std::string& who, uint64_t bytes, uint64_t limit) {
      if (bytes > limit)
        outcome_.notes.push_back(fmt::format("{} stays at {}, which running jobs may need", who,
                                             bytes_text(static_cast<double>(bytes))));
    };
    for (const auto& [user, bytes] : user_bytes) note_excess(user_name(user), bytes, max_user_bytes);
    note_excess("the store", total_bytes, max_bytes);
    for (const auto& [holdings, job] : oldest_first) {
      if (!job->removed)
        oldest_date_ = std::min(oldest_date_, job->directories.front().parent_path().filename().native());
    }
  }

  void pack(const Holdings& holdings, const HeldJob& job) {
    if (holdings.user.owner != ::geteuid()) return void(++unpacked_jobs_);
    bool packed = false;
    for (const fs::path& directory : job.directories) {
      FoundFiles found = open_recordings(list_recordings(directory));
      const bool pack_in_doubt =
          std::any_of(found.unreadable.begin(), found.unreadable.end(),
                      [](const auto& each) { return each.second.find(pack_name) != std::string::npos; });
      if (pack_in_doubt) fail("{} is damaged, so it is left as it is", (directory / pack_name).native());
      // A pack from elsewhere, or under another name, stays whole.
      std::erase_if(found.files, [&](const NodeRecording& file) {
        return file.owner != holdings.user.owner ||
               file.member.has_value() != (file.path.filename() == pack_name);
      });
      const size_t loose = std::count_if(found.files.begin(), found.files.end(),
                                         [](const NodeRecording& file) { return !file.member; });
      if (loose == 0 || found.files.size() < 2) continue;
      if (!request_.dry_run) pack_directory(store_, found.files);
      outcome_.packed_files += loose;
      packed = true;
    }
    outcome_.packed_jobs += packed;
  }

  void remove_if_unused(const HeldFile& file) {
    struct stat status {};
    if (::lstat(file.path.c_str(), &status) == 0 && modified_ns(status) / 1000 == file.used_unix_us)
      remove_file(open_below(store_, file.path.parent_path()), file.path);
  }

  /// The directories of past days that are empty, and nightly's summaries of days that are gone.
  void tidy(const UserDirectory& user) {
    const std::string yesterday = utc_date(now_us_ - to_us(one_day));
    const Fd directory = open_below(store_, user.path);
    for (const fs::path& day : list_days(user)) {
      if (day.filename() < yesterday) ::unlinkat(directory.get(), day.filename().c_str(), AT_REMOVEDIR);
    }
    if (fs::is_symlink(user.path / "nightly")) return;
    for (const fs::path& day : list_days({user.path / "nightly"})) {
      if (day.filename() < std::min(oldest_date_, yesterday)) remove_directory(store_, day);
    }
  }

  void carry_out(Holdings& holdings) {
    for (const HeldJob& job : holdings.jobs) {
      outcome_.kept_jobs += !job.removed;
      outcome_.running_jobs += job.running;
      if (!job.removed && !job.running && job.worth_packing && request_.pack)
        attempt([&] { pack(holdings, job); });
      if (!job.removed || request_.dry_run) continue;
      const size_t problems = outcome_.problems.size();
      for (const fs::path& directory : job.directories) attempt([&] { remove_directory(store_, directory); });
      for (const size_t index : job.needs)
        holdings.files[index].needed_by += outcome_.problems.size() > problems;
    }
    for (const HeldFile& file : holdings.files) {
      if (!is_spare(file)) continue;
      ++outcome_.removed_binaries;
      if (!request_.dry_run) attempt([&] { remove_if_unused(file); });
    }
    if (!request_.dry_run) attempt([&] { tidy(holdings.user); });
  }

  const fs::path& store_;
  const PruneRequest& request_;
  gid_t group_ = 0;
  uint64_t now_us_ = unix_now_us();
  std::vector<Holdings> all_;
  std::string oldest_date_ = "9999";  ///< Of the jobs that are kept.
  size_t unpacked_jobs_ = 0;
  PruneOutcome outcome_;
};

}  // namespace

PruneOutcome prune(const fs::path& store, const PruneRequest& request) {
  return Pruner(store, request).run();
}

}  // namespace jobwake
