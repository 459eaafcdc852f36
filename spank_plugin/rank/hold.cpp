#include "spank_plugin/rank/hold.hpp"

#include <sys/prctl.h>

#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

/// Programs that start another. One that ends in '*' stands for all names that start with it.
constexpr const char* wrappers[] = {
    "sh",       "bash",    "dash",    "zsh",     "ksh*",    "csh",        "bsd-csh",     "tcsh",
    "fish",     "busybox", "perl*",   "env",     "time",    "timeout",    "nice",        "ionice",
    "nohup",    "stdbuf",  "setsid",  "taskset", "numactl", "hwloc-bind", "setarch",     "chrt",
    "prlimit",  "setpriv", "unshare", "chroot",  "xargs",   "flock",      "srun*",       "mpirun*",
    "mpiexec*", "orterun", "orted",   "prte*",   "hydra_*", "apptainer",  "singularity", "jobwake*"};
constexpr const char* system_directories[] = {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib"};

bool is_wrapper(const char* name) {
  for (const char* wrapper : wrappers) {
    const char* rest = name;
    while (*wrapper && *wrapper == *rest) ++wrapper, ++rest;
    if (*wrapper == '*' || (!*wrapper && !*rest)) return true;
  }
  return false;
}

/// Tells the rank's program from a script around it, and from the script's own `mkdir` and `date`.
bool is_the_program() {
  if (find_function("MPI_Init", Among::all_modules)) return true;
  char path[4096];
  const long size = kernel(SYS_readlink, "/proc/self/exe", path, sizeof path - 1);
  if (failed(size)) return false;
  path[size] = 0;
  const char* name = path;
  for (const char* c = path; *c; ++c) name = *c == '/' ? c + 1 : name;
  if (is_wrapper(name)) return false;

  const char* task_pid = variable_value(board::task_variable);
  if (after(name, "python") || (task_pid && take_number(task_pid) == static_cast<uint64_t>(own_pid())))
    return true;
  for (const char* directory : system_directories) {
    if (after(path, directory)) return false;
  }
  return true;
}

/// mpirun's word goes before Slurm's, whose task is then only mpirun or its daemon.
uint32_t own_rank() {
  static constexpr const char* names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  for (const char* name : names) {
    if (const char* value = variable_value(name)) return static_cast<uint32_t>(take_number(value));
  }
  return 0;
}

/// Null if the rank has been held before.
board::Hold* claim(board::Board& shared, uint32_t rank) {
  for (board::Hold& hold : shared.holds) {
    uint32_t found = 0;
    if (hold.rank_plus_one.compare_exchange_strong(found, rank + 1)) return &hold;
    if (found == rank + 1) break;
  }
  return nullptr;
}

void say(const Line& line) { kernel(SYS_write, 2, line.bytes(), line.size()); }

void announce(const board::Board& shared, uint32_t rank) {
  Line line;
  line << "jobwake: rank " << rank << " is held on " << shared.node << ", pid " << own_pid() << ", for up to "
       << shared.hold_seconds << " s. Debug it with `jobwake attach " << shared.job << " --rank " << rank
       << shared.command_options << "`, or go on with `jobwake release " << shared.job
       << shared.command_options << "`.\n";
  say(line);
}

}  // namespace

void hold_if_asked(board::Board& shared) {
  if (shared.hold_seconds == 0 || shared.all_released || shared.state == board::State::off) return;
  const uint32_t rank = own_rank();
  board::Hold* hold = shared.chosen_for_hold(rank) && is_the_program() ? claim(shared, rank) : nullptr;
  if (!hold) return;

  const int debugged_before = MPIR_being_debugged;
  kernel(SYS_prctl, PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  hold->pid = own_pid();
  announce(shared, rank);
  const uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + shared.hold_seconds * 1'000'000'000ULL;
  while (!MPIR_debug_gate && !shared.all_released) {
    if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns) {
      Line line;
      say(line << "jobwake: rank " << rank << " goes on, since its hold-timeout has passed.\n");
      break;
    }
    pause_briefly();
  }
  hold->released = true;
  MPIR_debug_gate = 1;
  // Open MPI 4 would otherwise wait in MPI_Init for a second release, from an mpirun that knows of no
  // debugger.
  MPIR_being_debugged = debugged_before;
  admit_collector(shared);
}

}  // namespace jobwake::rank
