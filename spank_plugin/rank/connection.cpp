#include "spank_plugin/rank/connection.hpp"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>

#include <cerrno>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/board_name.hpp"

namespace jobwake::rank {
namespace {

/// The annex may take one part in this many of `ulimit -v`.
constexpr uint64_t annex_share = 64;

uint64_t attached_id;
constinit AddressRange attached_board;
constinit AddressRange attached_annex;

/// A segment holds other ranks' registers and stacks, which do not belong in this one's core file.
AddressRange keep_from_core_file(long address, uint64_t bytes) {
  kernel(SYS_madvise, address, bytes, MADV_DONTDUMP);
  return {static_cast<uint64_t>(address), address + whole_pages(bytes)};
}

}  // namespace

board::Board* connect() {
  const char* text = board_name();
  if (!text) return nullptr;
  const uint64_t id = take_number(text);
  if (*text++ != ':') return nullptr;
  const uint64_t key = take_number(text);

  const long address = kernel(SYS_shmat, id, 0, 0);
  if (failed(address)) return nullptr;
  // Both are in the first page, which any segment has.
  auto* shared = reinterpret_cast<board::Board*>(address);
  if (shared->magic != board::magic || shared->key != key) {
    kernel(SYS_shmdt, address);
    return nullptr;
  }
  attached_id = id;
  attached_board = keep_from_core_file(address, sizeof *shared);
  while (shared->state == board::State::starting && clock_ns(CLOCK_MONOTONIC) < shared->gate_deadline_ns)
    pause_briefly();
  return shared;
}

board::Annex* attach_annex(const board::Board& shared) {
  if (shared.annex_bytes > limit_of(RLIMIT_AS) / annex_share) return nullptr;
  const long address = kernel(SYS_shmat, shared.annex_id, 0, 0);
  if (failed(address)) return nullptr;
  attached_annex = keep_from_core_file(address, shared.annex_bytes);
  return reinterpret_cast<board::Annex*>(address);
}

AddressRange board_range() { return attached_board; }
AddressRange annex_range() { return attached_annex; }

void admit_collector(const board::Board& shared) {
  kernel(SYS_prctl, PR_SET_PTRACER, known_pid() != 0 ? shared.collector_pid : 0);
}

bool shares_pids(const board::Board& shared) {
  // The kernel gives the maker's id as this process would know it, which costs far less than a look in /proc.
  // Before Linux 4.17 it gives the maker's own, and then the best sign is that there is such a process.
  shmid_ds status;
  return !failed(kernel(SYS_shmctl, attached_id, IPC_STAT, &status)) &&
         status.shm_cpid == shared.launcher_pid && kernel(SYS_kill, shared.launcher_pid, 0) != -ESRCH;
}

void pause_briefly() {
  const timespec pause{0, 20'000'000};
  kernel(SYS_nanosleep, &pause, 0);
}

}  // namespace jobwake::rank
