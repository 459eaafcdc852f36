// What one user has in the store: jobs, and the binaries and cubins that those need.
#pragma once

#include <set>

#include "analyzer/jobs/running_jobs.hpp"
#include "analyzer/jobs/store_index.hpp"
#include "lib/upkeep/sifting.hpp"

namespace jobwake {

/// A job that finds it there renews its time.
struct HeldCode {
  StoredFile file;
  size_t needed_by = 0;  ///< Jobs that are kept.
  uint64_t last_need_unix_us = 0;
  bool removed = false;
};

/// One day's directory of a job that goes on for several is kept or removed with the others.
struct HeldJob {
  std::string job;
  std::string first_date;
  std::map<fs::path, Sifted> directories;  ///< Those that have files of ours.
  uint64_t size_bytes = 0;
  uint64_t written_unix_us = 0;
  bool running = false;
  std::vector<size_t> needs;  ///< Indices of `Holdings::code`.
  std::string removed_by;     ///< The limit; empty if it stays.
};

struct Holdings {
  UserDirectory user;
  std::vector<HeldJob> jobs;
  std::vector<HeldCode> code;
  std::vector<StoredFile> summaries;  ///< The nightly cache's.
  std::vector<StoredFile> abandoned;  ///< Drafts outside the jobs.
  std::vector<fs::path> others;       ///< Files and directories that are not ours.
  std::vector<fs::path> closed;
  bool read_only = false;   ///< The caller cannot remove some of it.
  bool needs_root = false;  ///< Its owner is locked out of some of it.

  /// Of the jobs and their code.
  uint64_t size_bytes() const;
};

Holdings survey_holdings(const UserDirectory& user, const RunningJobs& running);

std::vector<fs::path> paths_of(const std::vector<StoredFile>& files);

}  // namespace jobwake
