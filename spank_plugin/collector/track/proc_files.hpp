// What /proc says of the job's threads and processes. Reading it never interrupts them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/sys/handles.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/track/time_split.hpp"
#include "spank_plugin/collector/unwind/module_cache.hpp"

namespace jobwake {

/// A file of /proc/PID/task/TID that is read again and again.
class ProcFile {
 public:
  ProcFile(pid_t process, pid_t thread, const char* name) : process_(process), thread_(thread), name_(name) {}

  /// Valid until this thread's next read of any such file. Empty, with errno set, on failure.
  std::optional<std::string_view> read();

 private:
  pid_t process_;
  pid_t thread_;
  const char* name_;
  Fd fd_;
};

/// Valid as long as what `ProcFile` reads. Empty if the thread is gone.
inline std::string_view read_status(pid_t process, pid_t thread) {
  return ProcFile(process, thread, "status").read().value_or("");
}

std::optional<SchedulerTimes> parse_schedstat(std::string_view text);

/// The first of a system call.
using CallArguments = std::array<uint64_t, 5>;

struct BlockedAt {
  int64_t system_call = -1;  ///< -1 outside of one.
  uint64_t sp = 0;           ///< 0 for a thread that has exited.
  uint64_t pc = 0;
  CallArguments arguments{};
};
/// Empty for a thread that is running or runnable.
std::optional<BlockedAt> parse_syscall(std::string_view text);

/// Whether a `stat` is that of a thread that has been killed or is exiting, and so runs no more of its
/// program.
bool is_dying(std::string_view stat);

struct PageFaults {
  uint64_t minor = 0;
  uint64_t major = 0;  ///< These had to wait for their page.
};
PageFaults page_faults_in(std::string_view stat);

/// `time` is when `maps` held.
std::vector<MappedFile> parse_executable_mappings(std::string_view maps, Instant time);
/// None if the process has exited or may not be read.
std::vector<MappedFile> read_executable_mappings(pid_t process);
/// The file that has nearly all of the process's mapped data, if one has.
std::string read_main_mapped_file(pid_t process);
/// Of any kind.
std::optional<MappedFile> read_mapping_at(pid_t process, uint64_t address);

/// Whether a `status` is that of a setuid or setgid program, which the kernel closes to the job's user.
bool runs_as_another(std::string_view status);

/// Whether it is that of a living process whose files in /proc the kernel has given to root.
bool is_undumpable(std::string_view status);

std::vector<pid_t> list_threads(pid_t process);
std::vector<pid_t> list_children(pid_t process, pid_t thread);
std::string read_program_path(pid_t process);
/// A path, or a name such as pipe:[123]; empty if unknown.
std::string read_descriptor_target(pid_t process, uint64_t descriptor);
std::vector<std::string> read_arguments(pid_t process);

/// As they were at its exec, one on each line.
std::string read_variables(pid_t process);

/// What mpirun, torchrun or a like launcher has told a process.
struct LaunchedRank {
  uint32_t rank = 0;
  uint32_t count = 0;  ///< 0 if unknown.
  bool operator==(const LaunchedRank&) const = default;
};
std::optional<LaunchedRank> launched_rank_in(std::string_view variables);

}  // namespace jobwake
