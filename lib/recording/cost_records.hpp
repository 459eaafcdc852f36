// The records that say why time was lost: to files, locks and page faults, or more and more as the step ran.
// Their times are estimates from samples and looks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lib/recording/path_records.hpp"
#include "lib/sys/file_operation.hpp"

namespace jobwake {

/// The requests whose sizes are within a factor of two.
struct RequestSize {
  uint64_t bytes = 0;  ///< Of one of them.
  uint64_t time_us = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.bytes);
    field(2, self.time_us);
  }
};

/// One operation on a file, or on a family of files.
struct FileUse {
  uint32_t id = 0;
  std::string path;  ///< With `*` for what varies; empty if the file is unknown.
  std::string file_system;
  FileOperation operation = FileOperation::read;
  uint64_t time_us = 0;
  std::vector<uint32_t> ranks;
  PathAmounts callers_us;  ///< Only the longest.
  std::vector<RequestSize> requests;
  uint32_t checked = 0;  ///< So many of the names that were looked up have been tried again.
  uint32_t missing = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.path);
    field(3, self.file_system);
    field(4, self.operation);
    field(5, self.time_us);
    field(6, self.ranks);
    field(7, self.callers_us);
    field(8, self.requests);
    field(9, self.checked);
    field(10, self.missing);
  }
};

/// The waits for a lock on one call path, and where the lock's holder was meanwhile.
struct LockWait {
  uint32_t path = 0;
  std::string file;  ///< Of a file lock.
  uint64_t time_us = 0;
  /// The part in which the holder stayed the same from one look to the next.
  uint64_t kept_us = 0;
  PathAmounts holders_us;

  static void fields(auto& self, auto&& field) {
    field(1, self.path);
    field(2, self.file);
    field(3, self.time_us);
    field(4, self.kept_us);
    field(5, self.holders_us);
  }
};

/// A rank's time in page faults that did not make it any larger than it had been.
struct FreshPages {
  uint32_t rank = 0;
  uint64_t faults = 0;
  PathAmounts time_us;

  static void fields(auto& self, auto&& field) {
    field(1, self.rank);
    field(2, self.faults);
    field(3, self.time_us);
  }
};

constexpr size_t max_epochs = 16;

struct Epoch {
  PathAmounts time_us;  ///< A light path's time is with another of its function, or with its caller.
  uint64_t collective_calls = 0;
  uint64_t write_calls = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.time_us);
    field(2, self.collective_calls);
    field(3, self.write_calls);
  }
};

/// Where the time of all ranks on a node went, in epochs that double in length whenever the step outgrows
/// them.
struct Trend {
  uint64_t epoch_us = 0;
  std::vector<Epoch> epochs;

  static void fields(auto& self, auto&& field) {
    field(1, self.epoch_us);
    field(2, self.epochs);
  }
};

/// What the node or the step's cgroups have kept from it.
struct Pressure {
  uint64_t throttled_us = 0;  ///< By a CPU quota, summed over the CPUs.
  uint32_t quota_millicpus = 0;
  uint64_t swapped_bytes = 0;      ///< The most that its processes had in swap.
  uint64_t memory_high_bytes = 0;  ///< If it has been above that limit of a cgroup.
  uint64_t memory_stall_us = 0;    ///< For so long some process of that cgroup then waited for memory.

  bool operator==(const Pressure&) const = default;

  static void fields(auto& self, auto&& field) {
    field(1, self.throttled_us);
    field(2, self.quota_millicpus);
    field(3, self.swapped_bytes);
    field(4, self.memory_high_bytes);
    field(5, self.memory_stall_us);
  }
};

}  // namespace jobwake
