#include "spank_plugin/rank/program.hpp"

#include "config/pattern.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

/// Programs that start another.
constexpr const char* wrappers[] = {
    "sh",       "bash",    "dash",    "zsh",     "ksh*",    "csh",        "bsd-csh",     "tcsh",
    "fish",     "busybox", "perl*",   "env",     "time",    "timeout",    "nice",        "ionice",
    "nohup",    "stdbuf",  "setsid",  "taskset", "numactl", "hwloc-bind", "setarch",     "chrt",
    "prlimit",  "setpriv", "unshare", "chroot",  "xargs",   "flock",      "srun*",       "mpirun*",
    "mpiexec*", "orterun", "orted",   "prte*",   "hydra_*", "apptainer",  "singularity", "jobwake*"};
constexpr const char* system_directories[] = {"/bin/", "/sbin/", "/usr/bin/", "/usr/sbin/", "/usr/lib"};

struct OwnProgram {
  OwnProgram() {
    const long size = arch::read_link("/proc/self/exe", path, sizeof path - 1);
    path[failed(size) ? 0 : size] = 0;
    for (const char* c = path; *c; ++c) name = *c == '/' ? c + 1 : name;
  }
  char path[4096];
  const char* name = path;
};

bool is_wrapper(const char* name) {
  for (const char* wrapper : wrappers) {
    if (matches(wrapper, name)) return true;
  }
  return false;
}

}  // namespace

bool in_mpi_program = false;

void look_for_mpi() { in_mpi_program = find_function("MPI_Init", Among::all_modules); }

bool is_own_file_named(const char* name) { return equal(OwnProgram().name, name); }

bool is_left_alone(const board::Board& shared) {
  if (shared.left_alone_count == 0) return false;
  const OwnProgram own;
  for (uint32_t i = 0; i < shared.left_alone_count; ++i) {
    if (matches(shared.left_alone[i], own.name)) return true;
  }
  return false;
}

bool is_the_program(const board::Board& shared) {
  if (in_mpi_program) return true;
  const OwnProgram own;
  const char* name = own.name;
  if (is_wrapper(name)) return false;
  if (after(name, "python") || kernel(SYS_getppid) == shared.launcher_pid) return true;
  if (!*name) return false;
  for (const char* directory : system_directories) {
    if (after(own.path, directory)) return false;
  }
  return true;
}

uint32_t own_rank() {
  static constexpr const char* names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  if (const char* value = variable_value("RANK"); value && variable_value("LOCAL_RANK"))
    return static_cast<uint32_t>(take_number(value));
  for (const char* name : names) {
    if (const char* value = variable_value(name)) return static_cast<uint32_t>(take_number(value));
  }
  return 0;
}

}  // namespace jobwake::rank
