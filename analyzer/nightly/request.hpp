// The ways to a nightly report: here, or shared among Slurm jobs.
#pragma once

#include <string>

#include "analyzer/jobs/store_choice.hpp"
#include "analyzer/nightly/night.hpp"
#include "lib/sys/process.hpp"

namespace jobwake {

struct NightlyRequest {
  StoreChoice choice;
  Span span;
  std::string cache;          ///< Empty for the usual place.
  bool for_everyone = false;  ///< It must fail rather than leave out other users' jobs.
};

Night make_night(const NightlyRequest& request);

/// What one of the submitted jobs does.
void prepare_shard(const NightlyRequest& request, size_t shard, size_t shards);

struct Submission {
  size_t shards = 0;
  Words slurm_options;
  std::string format;
  std::string output;  ///< An absolute path, or "-".
  Words more_options;  ///< Of the report.
};

/// The shards only fill the cache. The merge, which replaces this process, does whatever they have left
/// undone, so it runs even if they fail.
[[noreturn]] void submit_night(const NightlyRequest& request, const Submission& submission);

}  // namespace jobwake
