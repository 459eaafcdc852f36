#include "analyzer/admin/prune.hpp"

#include <fmt/format.h>

#include "analyzer/admin/packing.hpp"
#include "analyzer/admin/prune_choice.hpp"
#include "analyzer/admin/strangers.hpp"
#include "analyzer/format/amounts.hpp"
#include "lib/sys/acting_as.hpp"
#include "lib/sys/error.hpp"
#include "lib/upkeep/personal_store.hpp"
#include "lib/upkeep/removal.hpp"

namespace jobwake {
namespace {

class Pruner {
 public:
  Pruner(const fs::path& store, const PruneRequest& request) : store_(store), request_(request) {
    if (::access(store.c_str(), F_OK) != 0) fail_errno("cannot read the store {}", store.native());
    check_store(store);
    outcome_.dry_run = request.dry_run;
  }

  PruneOutcome run() {
    // Where Slurm cannot say, a job that has gone quiet may only be suspended.
    const RunningJobs running(7 * 24h);
    for (const UserDirectory& user : list_users(store_, whose_to_oversee(store_))) {
      if (user.path.filename() != "lost+found") attempt([&] { all_.push_back(survey(user, running)); });
    }
    if (request_.max_personal_bytes) apply_personal_bound();
    outcome_.notes = choose_removals(all_, request_);
    const std::string first_kept_date = date_of_oldest_kept_job();
    for (Holdings& holdings : all_) {
      const ActingAsUser as_owner(holdings.needs_root ? 0 : holdings.user.owner);
      for (const HeldJob& job : holdings.jobs) see_to_job(holdings, job);
      for (const HeldCode& code : holdings.code) see_to_code(code);
      if (!request_.dry_run) attempt([&] { tidy(holdings, first_kept_date); });
      strangers_.add(holdings);
    }
    std::ranges::stable_sort(outcome_.removed_jobs, {}, &PrunedJob::written_unix_us);
    add_closing_notes();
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

  Holdings survey(const UserDirectory& user, const RunningJobs& running) const {
    if (!is_named_like_users_directory(user.path, user.owner)) return {.user = user, .others = {user.path}};
    Holdings owners_view;
    {
      const ActingAsUser as_owner(user.owner);
      owners_view = survey_holdings(user, running);
    }
    const bool locked_out = owners_view.read_only || !owners_view.closed.empty();
    if (!is_root_ || user.owner == 0 || !locked_out) return owners_view;
    // A chmod must not exempt anyone from the limits. Under root squash, root can do no more than they.
    Holdings roots_view = survey_holdings(user, running);
    roots_view.needs_root = true;
    const bool sees_as_much = !roots_view.read_only && roots_view.closed.empty();
    return sees_as_much ? roots_view : owners_view;
  }

  void apply_personal_bound() {
    const Room room(open_below(store_, store_));
    const StoreBound bound(room, *request_.max_personal_bytes);
    for (Holdings& holdings : all_) {
      uint64_t code_bytes = 0;
      for (const HeldCode& code : holdings.code) code_bytes += code.file.size_bytes();
      choose_code_to_shed(holdings, bound.code_to_keep(room, code_bytes));
    }
    request_.max_bytes = bound.code_bytes + bound.recording_bytes;
  }

  std::string date_of_oldest_kept_job() const {
    std::string date = utc_date(unix_now_us() - to_us(24h));
    for (const Holdings& holdings : all_) {
      for (const HeldJob& job : holdings.jobs) {
        if (job.removed_by.empty()) date = std::min(date, job.first_date);
      }
    }
    return date;
  }

  /// False if it is still there.
  bool remove(const StoredFile& file) {
    bool gone = request_.dry_run;
    if (!gone) attempt([&] { gone = remove_as_seen(store_, file); });
    (gone ? outcome_.freed_bytes : outcome_.kept_bytes) += file.size_bytes();
    return gone;
  }

  /// False if some of it is still there.
  bool remove_job(const HeldJob& job) {
    bool gone = true;
    for (const auto& [directory, files] : job.directories) {
      for (const StoredFile& draft : files.drafts) remove(draft);
      for (const StoredFile& file : files.ours) gone &= remove(file);
      if (!request_.dry_run) remove_emptied_job(store_, directory);
    }
    return gone;
  }

  void see_to_job(Holdings& holdings, const HeldJob& job) {
    if (job.removed_by.empty()) {
      ++outcome_.kept_jobs;
      outcome_.kept_bytes += job.size_bytes;
      outcome_.running_jobs += job.running;
      if (!job.running && request_.pack) attempt([&] { pack_if_there_is_room(holdings, job); });
    } else if (remove_job(job)) {
      outcome_.removed_jobs.push_back(
          {holdings.user.owner, job.job, job.written_unix_us, job.size_bytes, job.removed_by});
    } else {
      ++outcome_.kept_jobs;
      for (const size_t index : job.needs) holdings.code[index].removed = false;
    }
  }

  void see_to_code(const HeldCode& code) {
    if (code.removed) {
      outcome_.removed_binaries += remove(code.file);
    } else {
      outcome_.kept_bytes += code.file.size_bytes();
    }
  }

  /// One user's full quota is no failure of the pruning of all.
  void pack_if_there_is_room(const Holdings& holdings, const HeldJob& job) {
    try {
      pack(holdings, job);
    } catch (const std::system_error& error) {
      if (error.code().value() != ENOSPC && error.code().value() != EDQUOT) throw;
      ++jobs_without_room_;
    }
  }

  void pack(const Holdings& holdings, const HeldJob& job) {
    const auto has_several = [](const auto& directory) { return directory.second.ours.size() > 1; };
    if (holdings.needs_root || std::ranges::none_of(job.directories, has_several)) return;
    if (!is_root_ && holdings.user.owner != ::geteuid()) {
      ++unpacked_jobs_;
      return;
    }
    size_t packed = 0;
    for (const auto& [directory, files] : job.directories) {
      if (const std::optional<PackPlan> plan = plan_packing(files)) {
        if (request_.dry_run || pack_directory(store_, *plan)) packed += plan->loose.size();
      }
    }
    outcome_.packed_files += packed;
    outcome_.packed_jobs += packed > 0;
  }

  /// What killed writers have left, and nightly's summaries of days that are gone.
  void tidy(const Holdings& holdings, const std::string& first_kept_date) const {
    for (const StoredFile& draft : holdings.abandoned) remove_as_seen(store_, draft);
    std::set<fs::path> emptied;
    for (const StoredFile& summary : holdings.summaries) {
      const fs::path day = summary.path.parent_path();
      if (day.filename() < first_kept_date && remove_as_seen(store_, summary)) emptied.insert(day);
    }
    for (const fs::path& day : emptied) remove_if_empty(store_, day);
  }

  void add_closing_notes() {
    outcome_.other_bytes = strangers_.bytes();
    for (std::string& note : strangers_.notes(store_)) outcome_.notes.push_back(std::move(note));
    if (jobs_without_room_ > 0) {
      outcome_.notes.push_back(
          fmt::format("{} could not be packed, for lack of room on the disk or in a quota",
                      count_of(jobs_without_room_, "job")));
    }
    if (unpacked_jobs_ == 0) return;
    outcome_.notes.push_back(fmt::format(
        "{} of other users could be packed, but only by root: a file's owner says whose job it is",
        count_of(unpacked_jobs_, "job")));
  }

  const fs::path& store_;
  PruneRequest request_;
  const bool is_root_ = ::geteuid() == 0;
  std::vector<Holdings> all_;
  Strangers strangers_;
  size_t unpacked_jobs_ = 0;
  size_t jobs_without_room_ = 0;
  PruneOutcome outcome_;
};

}  // namespace

PruneOutcome prune(const fs::path& store, const PruneRequest& request) {
  return Pruner(store, request).run();
}

}  // namespace jobwake
