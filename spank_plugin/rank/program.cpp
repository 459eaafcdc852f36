#include "spank_plugin/rank/program.hpp"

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

}  // namespace

bool links_mpi() { return find_function("MPI_Init", Among::all_modules); }

bool is_the_program(const board::Board& shared) {
  if (links_mpi()) return true;
  char path[4096];
  const long size = kernel(SYS_readlink, "/proc/self/exe", path, sizeof path - 1);
  if (failed(size)) return false;
  path[size] = 0;
  const char* name = path;
  for (const char* c = path; *c; ++c) name = *c == '/' ? c + 1 : name;
  if (is_wrapper(name)) return false;
  if (after(name, "python") || kernel(SYS_getppid) == shared.launcher_pid) return true;
  for (const char* directory : system_directories) {
    if (after(path, directory)) return false;
  }
  return true;
}

uint32_t own_rank() {
  static constexpr const char* names[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"};
  for (const char* name : names) {
    if (const char* value = variable_value(name)) return static_cast<uint32_t>(take_number(value));
  }
  return 0;
}

}  // namespace jobwake::rank
