// Groups recordings into runs. A job id can be used again, and a requeued job runs twice under one id.
#pragma once

#include <vector>

#include <map>
#include "lib/recording/pack.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/recording.hpp"
#include "lib/slurm/job_state.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

/// What the start of one file says.
struct NodeRecording {
  fs::path path;
  uid_t owner = 0;  ///< The file system's word; a file cannot claim another.
  Step step;
  Progress progress;
  size_t task_count = 0;  ///< On this node.
  std::vector<TaskExit> exits;
  std::vector<Failure> failures;  ///< Their paths refer to the whole file.
  JobState slurm_state;
  std::map<uint32_t, uint64_t> dying_us;  ///< By task; see `Task`.
  JobOutput output;
  std::map<uint32_t, std::vector<Circumstance>> task_circumstances;
  std::vector<Singleton> singletons;
  uint64_t size_bytes = 0;
  uint64_t written_unix_us = 0;      ///< By the file system.
  std::optional<PackMember> member;  ///< If `path` is a pack.
  std::string fresh_bytes;           ///< Straight from a running node, and then in no file.

  bool unfinished() const { return exits.size() < std::max<size_t>(1, task_count); }
  /// When the task began to die, or else when it had exited.
  uint64_t death_us(const TaskExit& exit) const {
    const auto dying = dying_us.find(exit.task);
    return dying == dying_us.end() ? exit.time_us : std::min(dying->second, exit.time_us);
  }
  uint64_t elapsed_us() const {
    uint64_t until_us = progress.recorded_until_us;
    for (const TaskExit& exit : exits) until_us = std::max(until_us, exit.time_us);
    return until_us;
  }

  /// Follows it into a pack that has been made since. Throws if it can no longer be read.
  ReadRecording read(Detail detail) const;
};

/// How many files of this one's size are worth a thread; see `Ahead`.
inline size_t batch_of_files(const NodeRecording& file) {
  constexpr uint64_t batch_bytes = 400'000;
  return batch_bytes / std::max<uint64_t>(1, file.size_bytes + file.fresh_bytes.size());
}

struct Run {
  std::vector<NodeRecording> files;     ///< By time of start; never empty.
  std::vector<std::string> unreadable;  ///< A message for each file beside them that is of no use.

  uint64_t started_unix_us() const { return files.front().step.started_unix_us; }
};

/// For what a running node has sent. Throws unless it is a recording that says what step it is of.
NodeRecording fresh_node_recording(std::string bytes, const std::string& node, uid_t owner);

struct FoundRuns {
  std::vector<Run> runs;  ///< The earliest first.
  std::vector<std::string> unreadable;
};

struct FoundFiles {
  std::vector<NodeRecording> files;
  std::multimap<fs::path, std::string> unreadable;  ///< Messages, by directory.
  bool may_pass = false;                            ///< The file system failed, so another try may read more.
};

/// Reads the start of each recording, and of each member of a pack that has no file of its own name beside
/// it.
FoundFiles open_recordings(const std::vector<fs::path>& paths);

FoundRuns group_into_runs(FoundFiles found);

inline FoundRuns find_runs(const std::vector<fs::path>& paths) {
  return group_into_runs(open_recordings(paths));
}

}  // namespace jobwake
