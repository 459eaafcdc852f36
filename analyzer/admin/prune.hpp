// Removes the oldest jobs from a store until it is within limits, and packs those that are left.
#pragma once

#include <optional>

#include "analyzer/jobs/store_index.hpp"

namespace jobwake {

struct PruneRequest {
  std::optional<uint64_t> max_age_s;
  std::optional<uint64_t> max_bytes;
  std::optional<uint64_t> max_user_bytes;
  /// For a personal store: the setting that bounds it, if no size is given.
  std::optional<uint64_t> max_personal_bytes;
  bool dry_run = false;
  bool pack = true;
};

struct PrunedJob {
  uid_t owner = 0;
  std::string job;
  uint64_t written_unix_us = 0;
  uint64_t size_bytes = 0;
  std::string limit;  ///< age, user_size or total_size.
};

/// On a dry run, what would have been done.
struct PruneOutcome {
  bool dry_run = false;
  std::vector<PrunedJob> removed_jobs;
  size_t removed_binaries = 0;  ///< With cubins.
  uint64_t freed_bytes = 0;
  uint64_t kept_bytes = 0;
  uint64_t other_bytes = 0;  ///< Of files that are not ours.
  size_t kept_jobs = 0;
  size_t running_jobs = 0;
  size_t packed_jobs = 0;
  size_t packed_files = 0;
  std::vector<std::string> notes;
  std::vector<std::string> problems;
};

/// Root and the store's group prune everyone's jobs, and others their own.
PruneOutcome prune(const fs::path& store, const PruneRequest& request);

}  // namespace jobwake
