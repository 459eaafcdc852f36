// What a nightly report needs of one run of a job. It is made once from the recordings, and cached.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>
#include "analyzer/jobs/fate.hpp"
#include "analyzer/jobs/running_jobs.hpp"
#include "analyzer/jobs/store_index.hpp"

namespace jobwake {

struct CodeTime {
  std::string module;    ///< Its file's name.
  std::string function;  ///< Empty for all of the module.
  uint64_t cpu_us = 0;
  uint64_t mpi_us = 0;  ///< The part of that in MPI.

  static void fields(auto& self, auto&& field) {
    field(1, self.module);
    field(2, self.function);
    field(3, self.cpu_us);
    field(4, self.mpi_us);
  }
};

struct FindingSummary {
  std::string id;
  std::string summary;
  std::string next_step;
  std::string node;
  uint64_t stake_us = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.summary);
    field(3, self.next_step);
    field(4, self.node);
    field(5, self.stake_us);
  }
};

struct FailureSummary {
  Verdict verdict = Verdict::completed;  ///< `hang` also if Slurm then ended the job.
  std::string signature;
  std::string nodes;           ///< The culprits'.
  bool of_first_rank = false;  ///< Rank 0 does what no other does, so its node may be the odd one by chance.
  std::string wording;         ///< See `Signature`.
  std::string cause_kind;
  bool has_place = false;  ///< Its signature names a function.

  static void fields(auto& self, auto&& field) {
    field(1, self.verdict);
    field(2, self.signature);
    field(3, self.nodes);
    field(4, self.of_first_rank);
    field(5, self.wording);
    field(6, self.cause_kind);
    field(7, self.has_place);
  }
};

struct CensusMark {
  std::string kind;  ///< mpi, blas, cuda, gpu or gpu_code.
  std::string name;

  auto operator<=>(const CensusMark&) const = default;
  static void fields(auto& self, auto&& field) {
    field(1, self.kind);
    field(2, self.name);
  }
};

/// Why some of a job is not recorded.
struct LossMark {
  std::string reason;
  std::string nodes;

  static void fields(auto& self, auto&& field) {
    field(1, self.reason);
    field(2, self.nodes);
  }
};

struct JobSummary {
  RunTrace run;
  std::string account;
  std::string partition;
  std::string application;
  std::vector<std::string> nodes;
  uint64_t core_us = 0;
  std::vector<uint64_t> account_us;  ///< Its parts, by `CorePart`.
  uint64_t gpu_us = 0;
  uint64_t idle_gpu_us = 0;
  std::vector<CodeTime> code;
  std::vector<FindingSummary> findings;
  std::optional<FailureSummary> failure;  ///< Also one that the job went on after.
  std::vector<CensusMark> census;
  std::vector<LossMark> losses;
  std::string directory;
  Verdict verdict = Verdict::completed;
  bool has_script = false;
  HangAction hang_action = HangAction::none;
  std::shared_ptr<const JobFolder> folder;  ///< It is not cached.

  /// Also if it was called off because it hung.
  bool has_failed() const {
    return failure && (is_failure(verdict) || failure->verdict == Verdict::hang) &&
           verdict != Verdict::completed;
  }

  static void fields(auto& self, auto&& field) {
    field(1, self.run);
    field(2, self.account);
    field(3, self.partition);
    field(4, self.application);
    field(5, self.nodes);
    field(6, self.core_us);
    field(7, self.account_us);
    field(10, self.gpu_us);
    field(11, self.idle_gpu_us);
    field(12, self.code);
    field(13, self.findings);
    field(14, self.failure);
    field(15, self.census);
    field(16, self.losses);
    field(17, self.directory);
    field(18, self.verdict);
    field(19, self.has_script);
    field(20, self.hang_action);
  }
};

/// Of one `JobFolder`.
struct FolderSummary {
  std::string fingerprint;  ///< Of the files and the settings that it was made from.
  std::vector<JobSummary> runs;
  std::vector<std::string> skipped;  ///< Why, for each file that is left out.
  bool provisional = false;          ///< The cause may pass, so the next report tries again.

  static void fields(auto& self, auto&& field) {
    field(1, self.fingerprint);
    field(2, self.runs);
    field(3, self.skipped);
    field(4, self.provisional);
  }
};

}  // namespace jobwake
