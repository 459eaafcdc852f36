// The subcommands, with their arguments already parsed. Each throws what the user should read.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/admin/prune.hpp"
#include "analyzer/cli/output_format.hpp"
#include "analyzer/jobs/store_choice.hpp"
#include "analyzer/list/job_filter.hpp"
#include "analyzer/nightly/span.hpp"

namespace jobwake {

struct NightlyArguments {
  Span span;
  std::string cache;
  std::string pages;
  std::optional<uint64_t> keep_pages_s;
  std::string digests;
  size_t shards = 0;
  std::optional<size_t> shard;  ///< In a job of --submit, as is the next.
  bool for_everyone = false;
};

struct UnaskedArguments {
  bool is_job_end = false;  ///< For `summary`, as is the next.
  bool only_if_failed = false;
  std::string spool_file;  ///< For `watch`, as is the next.
  bool may_cancel = false;
  uid_t owner = 0;  ///< For `mail`, as is the next.
  std::string slurm_state;
};

struct Arguments {
  StoreChoice choice;
  std::string job;
  std::optional<size_t> run;
  std::string later_job;  ///< For `diff`, as are the next two.
  std::optional<size_t> later_run;
  bool summed = false;
  bool all_runs = false;
  Format format = Format::fixed;
  std::string output;  ///< Empty or "-" for standard output.
  std::string metric = "wall";
  std::optional<std::string> ranks;
  std::optional<double> min_percent;
  size_t limit = 50;
  std::string options;  ///< As for --profile-calls.
  uint32_t rank = 0;
  bool kernels = false;
  std::string extract_to;
  std::vector<std::string> command;  ///< What follows `--`.
  JobFilter filter;
  NightlyArguments nightly;
  UnaskedArguments unasked;
  PruneRequest prune;
  std::optional<std::string> nodes;  ///< For `doctor`, as is the next. Empty for all.
  bool on_node = false;
  std::string directory;  ///< For `setup-store`, as is the next.
  std::string group;

  bool writes_a_file() const { return !output.empty() && output != "-"; }
};

void list_command(const Arguments& arguments);
void report_command(const Arguments& arguments);
void diagnose_command(const Arguments& arguments);
void summary_command(const Arguments& arguments);
void watch_command(const Arguments& arguments);
void mail_command(const Arguments& arguments);
void export_command(const Arguments& arguments);
void diff_command(const Arguments& arguments);
void cubins_command(const Arguments& arguments);
void release_command(const Arguments& arguments);
void nightly_command(const Arguments& arguments);
void doctor_command(const Arguments& arguments);
void prune_command(const Arguments& arguments);
void setup_store_command(const Arguments& arguments);

// These replace this process.
[[noreturn]] void run_command(const Arguments& arguments);
[[noreturn]] void attach_command(const Arguments& arguments);
[[noreturn]] void recover_command(const Arguments& arguments);

}  // namespace jobwake
