// Why a step lost time, as far as its recordings tell. Times are summed over its ranks.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/account/times.hpp"
#include "lib/frames/holdups.hpp"
#include "lib/recording/cost_records.hpp"

namespace jobwake {

struct FileOperationUse {
  double time_us = 0;
  double bytes = 0;
  Times callers_us;                        ///< By spot.
  std::map<uint64_t, double> requests_us;  ///< By their size.
  uint64_t checked = 0;                    ///< See `FileUse`.
  uint64_t missing = 0;
};

/// A file, or a family of them. All its figures are estimates.
struct FileRow {
  std::string path;  ///< With `*` for what varies; empty for the files that are unknown.
  std::string file_system;
  std::vector<uint32_t> ranks;  ///< Sorted.
  std::array<FileOperationUse, file_operation_count> operations;

  FileOperationUse& operator[](FileOperation operation) { return operations[static_cast<size_t>(operation)]; }
  const FileOperationUse& operator[](FileOperation operation) const {
    return operations[static_cast<size_t>(operation)];
  }
  double time_us() const;
  double read_bytes() const {
    return (*this)[FileOperation::read].bytes + (*this)[FileOperation::mapped].bytes;
  }
  double written_bytes() const { return (*this)[FileOperation::write].bytes; }
  FileOperation longest_operation() const;
  /// Half of the time of its reads and writes went to requests of up to this size.
  std::optional<uint64_t> usual_request_bytes() const;
};

/// Of the threads that do a part of their process's work.
struct HoldupTimes {
  Times running_us;  ///< By spot, as is the next.
  Times blocked_us;
  double idle_us = 0;  ///< The part of the blocked time that is no rank time.
};

struct LockHolders {
  std::string file;
  double time_us = 0;
  double kept_us = 0;  ///< See `LockWait`.
  Times holders_us;    ///< By spot.
};

/// What has started a crowded rank's busy threads.
struct ThreadOrigin {
  enum class Kind : uint8_t { library, own_code, processes };

  Kind kind = Kind::own_code;
  std::string name;      ///< Of the library, or of the module or program.
  std::string variable;  ///< That says how many it starts.
  std::optional<uint32_t> value;
  bool has_known_variables = false;  ///< So one without a value was not set.

  auto operator<=>(const ThreadOrigin&) const = default;
};

struct StepEpoch {
  Times time_us;  ///< By spot.
  double collective_calls = 0;
  double write_calls = 0;
};

struct StepCosts {
  std::vector<FileRow> files;  ///< The longest first.
  std::map<Holdup, HoldupTimes> holdups;
  std::map<uint32_t, LockHolders> locks;  ///< By the spot of the wait.
  uint32_t loader_workers = 0;            ///< The most that a rank had at one time.
  Times fault_us;                         ///< By spot; see `FreshPages`.
  uint64_t faults = 0;
  std::map<std::string, Pressure> pressures;  ///< By node.
  std::map<ThreadOrigin, double> thread_origins_us;
  /// Of its first few nodes, without the last epoch, which is cut short.
  std::vector<StepEpoch> epochs;
  uint64_t epoch_us = 0;
  size_t trend_nodes = 0;
};

}  // namespace jobwake
