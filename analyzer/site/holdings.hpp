// What one user has in the store: jobs, and the binaries and cubins that those need.
#pragma once

#include <set>

#include "analyzer/jobs/running_jobs.hpp"
#include "analyzer/jobs/store_index.hpp"

namespace jobwake {

struct HeldFile {
  fs::path path;
  uint64_t size_bytes = 0;
  uint64_t used_unix_us = 0;  ///< A job that finds it there renews this.
  size_t needed_by = 0;       ///< Jobs that are kept.
  uint64_t last_need_unix_us = 0;
};

/// One day's directory of a job that goes on for several is kept or removed with the others.
struct HeldJob {
  std::string job;
  std::vector<fs::path> directories;
  uint64_t size_bytes = 0;
  uint64_t written_unix_us = 0;
  bool running = false;
  bool worth_packing = false;
  std::vector<size_t> needs;  ///< Indices of `Holdings::files`.
  bool removed = false;
};

struct Holdings {
  UserDirectory user;
  std::vector<HeldJob> jobs;
  std::vector<HeldFile> files;

  uint64_t size_bytes() const;
};

Holdings survey_holdings(const UserDirectory& user, const RunningJobs& running);

}  // namespace jobwake
