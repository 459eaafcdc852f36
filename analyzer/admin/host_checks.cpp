// The checks of directories and of the kernel.

#include <fmt/format.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include <cstring>

#include "analyzer/admin/checks.hpp"
#include "analyzer/admin/private_directories.hpp"
#include "analyzer/admin/store_setup.hpp"
#include "config/runtime_descriptor.hpp"
#include "lib/causes/rules.hpp"
#include "lib/frames/known_frames.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

using enum Check::Status;

/// Empty if every user can get to it.
std::optional<Check> closed_on_the_way(const char* name, const fs::path& path) {
  for (fs::path above = path.parent_path(); above != above.parent_path(); above = above.parent_path()) {
    struct stat status {};
    if (::stat(above.c_str(), &status) == 0 && !(status.st_mode & S_IXOTH))
      return Check{name, warning, fmt::format("not all users can enter {}", above.native()),
                   "chmod o+x " + shell_word(above.native())};
  }
  return std::nullopt;
}

/// Empty if it takes more files.
std::optional<Check> lack_of_room(const char* name, const fs::path& path, const std::string& remedy) {
  constexpr uint64_t little_bytes = uint64_t{64} << 20;
  struct statvfs space {};
  if (::statvfs(path.c_str(), &space) != 0) return std::nullopt;
  if (space.f_flag & ST_RDONLY)
    return Check{name, problem, path.native() + " is on a read-only file system",
                 "Mount it writable, or choose another place."};
  if (space.f_blocks == 0 ||
      (space.f_bavail * space.f_frsize >= little_bytes && (space.f_files == 0 || space.f_favail > 0)))
    return std::nullopt;
  return Check{name, problem, path.native() + " is full, or nearly", remedy};
}

std::optional<int> sysctl_value(const fs::path& file) { return parse_number<int>(trim(read_if_there(file))); }

/// 0, or errno.
int try_perf_event() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.disabled = event.exclude_kernel = event.exclude_hv = true;
  return Fd(static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)))
             ? 0
             : errno;
}

}  // namespace

Check check_installation() {
  const Installation here = Installation::of_this_code();
  for (const fs::path& part : {here.plugin(), here.collector(), here.rank_library(), here.node_helper(),
                               here.runner(), here.inspector()}) {
    struct stat status {};
    const mode_t wanted = part.extension() == ".so" ? S_IROTH : S_IXOTH;
    if (::stat(part.c_str(), &status) != 0)
      return {"installation", problem, part.native() + " is missing", "Install jobwake again."};
    if (!(status.st_mode & wanted) || (status.st_mode & S_IWOTH))
      return {"installation", problem, fmt::format("{} has mode {:o}", part.native(), status.st_mode & 07777),
              "chmod 755 " + shell_word(part.native())};
  }
  if (const RuntimeDescriptors runtimes = load_runtime_descriptors(); !runtimes.errors.empty())
    return {"installation", warning, join(runtimes.errors, "; "), "Mend or remove that runtime descriptor."};
  if (const CauseRules rules = load_cause_rules(); !rules.errors.empty())
    return {"installation", warning, join(rules.errors, "; "), "Mend or remove that rule."};
  if (!known_frames().errors.empty())
    return {"installation", warning, join(known_frames().errors, "; "), "Mend or remove that rule."};
  return closed_on_the_way("installation", here.collector())
      .value_or(
          Check{"installation", ok, fmt::format("jobwake {} in {}", JOBWAKE_VERSION, here.prefix.native())});
}

Check check_store_directory(const fs::path& store) {
  if (store.empty()) {
    return {"store", warning,
            "there is no shared store, so recordings go to each user's home and a nightly report has only "
            "one user's jobs",
            "jobwake setup-store DIR --group ADMINS, and set [store] path."};
  }
  const std::string set_up = fmt::format("jobwake setup-store {} --group ADMINS", shell_word(store.native()));
  struct stat status {};
  if (::stat(store.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    return closed_on_the_way("store", store)
        .value_or(Check{"store", problem, store.native() + " is missing", "Mount it, or: " + set_up});
  const mode_t mode = status.st_mode & 07777;
  if (mode != store_mode) {
    const char* effect = (mode & 0007) != 0007 ? "not every user can record"
                         : !(mode & S_ISVTX)   ? "users can remove each other's recordings"
                                               : "the admins cannot read the recordings";
    return {"store", (mode & 01007) == 01007 ? warning : problem,
            fmt::format("{} has mode {:o}, so {}", store.native(), mode, effect), set_up};
  }
  if (const auto lack =
          lack_of_room("store", store, "Free some of it, as with jobwake prune --max-size SIZE."))
    return *lack;
  return closed_on_the_way("store", store)
      .value_or(
          Check{"store", ok,
                fmt::format("{}, which the group {} can read", store.native(), group_name(status.st_gid))});
}

Check check_spool(const fs::path& spool, const SlurmParameters& slurm) {
  for (const std::string& directory : private_directories(slurm)) {
    if ((spool / "").native().starts_with((fs::path(directory) / "").native()))
      return {"spool", problem, spool.native() + " is private to each job and goes with it",
              "Set [store] spool = \"/var/spool/jobwake\"."};
  }
  const std::string make = "install -d -m 1777 " + shell_word(spool.native());
  struct stat status {};
  if (::stat(spool.c_str(), &status) != 0) {
    if (fs::is_directory(spool.parent_path()))
      return {"spool", ok, spool.native() + " is not there yet; a root slurmd will make it"};
    return {"spool", problem, spool.native() + " is missing, and so is its parent", make};
  }
  if (!S_ISDIR(status.st_mode) || (status.st_mode & 01007) != 01007)
    return {"spool", problem,
            fmt::format("{} has mode {:o}, and must be a sticky directory that all can write to",
                        spool.native(), status.st_mode & 07777),
            make};
  if (const auto lack =
          lack_of_room("spool", spool, "Free some of it, or set [store] spool to another place."))
    return *lack;
  return closed_on_the_way("spool", spool).value_or(Check{"spool", ok, spool.native()});
}

Check check_perf(const fs::path& proc_sys) {
  const std::string effect = ", so the signal source takes over, which cannot sample static programs";
  const std::optional<int> paranoid = sysctl_value(proc_sys / "kernel/perf_event_paranoid");
  if (!paranoid)
    return {"perf", warning, "the kernel has no perf events" + effect,
            "Use a kernel with CONFIG_PERF_EVENTS."};
  if (*paranoid > 2) {
    return {"perf", warning,
            fmt::format("kernel.perf_event_paranoid is {}: a root slurmd still gets perf events, but "
                        "`jobwake run` takes the signal source",
                        *paranoid),
            "sysctl kernel.perf_event_paranoid=2"};
  }
  if (const int error = try_perf_event())
    return {"perf", warning,
            fmt::format("the kernel refuses perf events ({}){}", std::strerror(error), effect),
            "Allow perf_event_open in the container's or service's seccomp filter."};
  constexpr int smallest_ring_kib = 260;
  rlimit locked{};
  ::getrlimit(RLIMIT_MEMLOCK, &locked);
  const int allowance_kib = sysctl_value(proc_sys / "kernel/perf_event_mlock_kb").value_or(smallest_ring_kib);
  if (*paranoid >= 0 && allowance_kib < smallest_ring_kib &&
      locked.rlim_cur / 1024 < static_cast<rlim_t>(smallest_ring_kib * ::sysconf(_SC_NPROCESSORS_ONLN))) {
    return {"perf", warning,
            fmt::format(
                "kernel.perf_event_mlock_kb is {} and ulimit -l is {}, too little for the sample buffers{}",
                allowance_kib, locked.rlim_cur / 1024, effect),
            "sysctl kernel.perf_event_mlock_kb=516"};
  }
  return {"perf", ok, fmt::format("perf events work; kernel.perf_event_paranoid is {}", *paranoid)};
}

Check check_ptrace(const fs::path& proc_sys) {
  const int scope = sysctl_value(proc_sys / "kernel/yama/ptrace_scope").value_or(0);
  if (scope == 0) return {"ptrace", ok, "a user's processes can read each other"};
  if (scope == 1)
    return {"ptrace", ok,
            "kernel.yama.ptrace_scope is 1, which hides only the blocked stacks of static child programs"};
  return {"ptrace", warning,
          fmt::format("kernel.yama.ptrace_scope is {}, so blocked threads have no stacks, and hangs no lines",
                      scope),
          scope == 2 ? "sysctl kernel.yama.ptrace_scope=1"
                     : "Set kernel.yama.ptrace_scope=1 in /etc/sysctl.d, and reboot."};
}

}  // namespace jobwake
