#include "spank_plugin/rank/connection.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {

board::Board* connect() {
  const char* text = variable_value(board::step_variable);
  if (!text) text = variable_value(board::variable);
  if (!text) return nullptr;
  const uint64_t id = take_number(text);
  if (*text++ != ':') return nullptr;
  const uint64_t key = take_number(text);

  shmid_ds status;
  if (failed(kernel(SYS_shmctl, id, IPC_STAT, &status)) || status.shm_segsz < sizeof(board::Board))
    return nullptr;
  const long address = kernel(SYS_shmat, id, 0, 0);
  if (failed(address)) return nullptr;
  auto* shared = reinterpret_cast<board::Board*>(address);
  if (shared->magic != board::magic || shared->key != key) {
    kernel(SYS_shmdt, address);
    return nullptr;
  }
  // It holds other ranks' stacks, which do not belong in this one's core file.
  kernel(SYS_madvise, address, status.shm_segsz, MADV_DONTDUMP);
  while (shared->state == board::State::starting && clock_ns(CLOCK_MONOTONIC) < shared->gate_deadline_ns)
    pause_briefly();
  return shared;
}

void admit_collector(const board::Board& shared) {
  kernel(SYS_prctl, PR_SET_PTRACER, shares_pids(shared) ? shared.collector_pid : 0);
}

bool shares_pids(const board::Board& shared) {
  struct stat status;
  // A container without /proc has no use for a pid namespace either.
  return failed(kernel(SYS_stat, "/proc/self/ns/pid", &status)) || status.st_ino == shared.pid_namespace;
}

void pause_briefly() {
  const timespec pause{0, 20'000'000};
  kernel(SYS_nanosleep, &pause, 0);
}

}  // namespace jobwake::rank
