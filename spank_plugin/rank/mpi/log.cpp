#include "spank_plugin/rank/mpi/log.hpp"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/mpi/communicators.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/seccomp.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

/// The log may take one part in this many of `ulimit -v`.
constexpr uint64_t log_share = 64;

std::atomic<bool> has_been_opened;
std::atomic<bool> is_spoilt;
constinit AddressRange log_range;

uint64_t name_of_launch() {
  const char* name = variable_value("PMIX_NAMESPACE");
  if (!name) name = variable_value("PMI_JOBID");
  uint64_t hash = 0;
  for (; name && *name; ++name) hash = scramble(hash + static_cast<unsigned char>(*name));
  return hash;
}

/// It is marked as removed at once, and so goes with its last user. Linux still lets the collector attach it.
board::MpiLog* make_segment(long& segment) {
  constexpr uint64_t bytes = whole_pages(sizeof(board::MpiLog));
  if (!allows_new_segments() || bytes > limit_of(RLIMIT_AS) / log_share) return nullptr;
  segment = kernel(SYS_shmget, IPC_PRIVATE, bytes, 0600);
  if (failed(segment)) return nullptr;
  const long address = kernel(SYS_shmat, segment, 0, 0);
  kernel(SYS_shmctl, segment, IPC_RMID, 0);
  if (failed(address)) return nullptr;
  log_range = {static_cast<uint64_t>(address), address + bytes};
  kernel(SYS_madvise, address, bytes, MADV_DONTDUMP);
  kernel(SYS_munlock, address, bytes);
  return reinterpret_cast<board::MpiLog*>(address);
}

}  // namespace

std::atomic<board::MpiLog*> mpi_log;
bool mpi_has_threads;

[[gnu::noinline]] void open_mpi_log() {
  if (has_been_opened || !mpi_library.is_open()) return;
  // Only if MPI_Init was not seen can two threads come here at once.
  if (has_been_opened.exchange(true)) return spoil_mpi_log();
  const CallsAllowed allowed;
  board::Board* shared = allowed ? watching() : nullptr;
  if (!shared || !shared->logs_mpi) return;
  long segment = 0;
  board::MpiLog* log = is_spoilt ? nullptr : make_segment(segment);
  const uint32_t place = log ? shared->mpi_start_places.take(board::max_mpi_starts) : board::max_mpi_starts;
  if (place == board::max_mpi_starts) return post_aside(board::Aside::Reason::no_mpi_log);

  mpi_library.learn_constants();
  mpi_has_threads = mpi_library.allows_concurrent_calls();
  log->launch = name_of_launch();
  add_world(*log);
  mpi_log = log;
  if (is_spoilt) log->is_spoilt = true;
  shared->mpi_starts[place] = {own_pid(), static_cast<int32_t>(segment)};
  shared->mpi_start_places.fills[place] = board::Fill::full;
}

[[gnu::noinline]] void close_mpi_log() {
  constexpr timespec pause{0, 2'000'000};
  constexpr int most_pauses = 500;
  board::MpiLog* log = mpi_log.exchange(nullptr);
  if (!log) return;
  log->stage = board::MpiLog::Stage::finalized;
  const CallsAllowed allowed;
  board::Board* shared = allowed && !log->is_attached ? watching() : nullptr;
  if (!shared || shared->unanswered) return;
  ++shared->bell;
  kernel(SYS_futex, &shared->bell, FUTEX_WAKE, 1);
  for (int pauses = 0; pauses < most_pauses && !log->is_attached && shared->state != board::State::off;
       ++pauses)
    kernel(SYS_nanosleep, &pause, 0);
}

void spoil_mpi_log() {
  is_spoilt = true;
  if (board::MpiLog* log = mpi_log) log->is_spoilt = true;
}

AddressRange mpi_log_range() { return log_range; }

}  // namespace jobwake::rank
