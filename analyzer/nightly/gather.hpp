// Collects the summaries of the jobs that a report needs: from the cache, or else from their recordings.
#pragma once

#include "analyzer/nightly/span.hpp"
#include "analyzer/nightly/summary_cache.hpp"

namespace jobwake {

struct Skipped {
  uid_t owner = 0;
  std::string reason;
};

struct Gathering {
  fs::path store;
  fs::path cache;  ///< Empty for the usual place.
  Settings settings;
  Span span;
  Whose whose = Whose::own;
  std::function<void(size_t done, size_t all)> on_progress;
  std::function<void(const std::string& message)> on_cache_fault;

  Span with_days_before() const {
    return {days_later(span.since, -static_cast<int>(settings.baseline_days)), span.until};
  }
};

/// Brings one of `shards` parts of the cache up to date.
void summarize_shard(const Gathering& gathering, size_t shard, size_t shards);

/// Brings all of it up to date, and hands over each folder that may have a job that ended in the span or the
/// days before, always in the same order. Gives the users' directories that are closed to the caller.
std::vector<Skipped> gather(const Gathering& gathering,
                            const std::function<void(const JobFolder&, FolderSummary)>& take);

}  // namespace jobwake
