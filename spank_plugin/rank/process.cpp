#include "spank_plugin/rank/process.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/board_name.hpp"
#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/guest.hpp"
#include "spank_plugin/rank/mpi/log.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/seccomp.hpp"
#include "spank_plugin/rank/signals.hpp"
#include "spank_plugin/rank/threads.hpp"

namespace jobwake::rank {
namespace {

std::atomic<bool> joined;
board::Board* step_board;
/// 0 unless the library watches.
int32_t first_pid;
/// Copies, so that a fork need not touch the board, which would cost it a page fault.
int32_t collector_pid;
bool forks_watched;

void before_fork() { forks_watched = !stands_aside(); }

void on_fork_in_child() {
  if (mpi_log.load(std::memory_order_relaxed)) mpi_log = nullptr;
  if (!forks_watched) return;
  // The first process in a new pid namespace cannot see its parent.
  const bool same_pids = known_pid() != 0 && kernel(SYS_getppid) != 0;
  set_own_board(*step_board, same_pids ? own_pid() : 0);
  kernel(SYS_prctl, PR_SET_PTRACER, same_pids ? collector_pid : 0);
  board::Annex* annex = sampling();
  if (!annex) return;
  resume_sampling_after_fork();
  if (!same_pids) return stop_sampling();
  post_event(*annex, board::Event::Kind::forked);
}

void watch_forks() {
  using Handler = void (*)();
  // glibc links pthread_atfork statically, as a call of the first; musl has only the second.
  if (void* glibc = find_function("__register_atfork", Among::c_library)) {
    reinterpret_cast<int (*)(Handler, Handler, Handler, void*)>(glibc)(before_fork, nullptr, on_fork_in_child,
                                                                       nullptr);
  } else if (void* musl = find_function("pthread_atfork", Among::c_library)) {
    reinterpret_cast<int (*)(Handler, Handler, Handler)>(musl)(before_fork, nullptr, on_fork_in_child);
  }
}

void join_signal_source() {
  board::Annex* annex = attach_annex(*step_board);
  if (!annex) return post_aside(board::Aside::Reason::no_room_for_samples);
  ++annex->epoch_of(first_pid);
  post_event(*annex, board::Event::Kind::program_started);
  start_sampling(*step_board, *annex);
}

}  // namespace

board::Board* join_step() {
  // A sanitizer's runtime starts before libc has set the variables.
  if (!__environ || joined.exchange(true)) return step_board && !stands_aside() ? step_board : nullptr;
  if (!board_name() || has_unknown_filter()) return nullptr;
  board::Board* const reached = connect();
  if (reached && is_left_alone(*reached)) return nullptr;
  step_board = reached;
  if (reached && reached->state == board::State::off) return reached;
  const bool is_known = reached && shares_pids(*reached);
  if (board::Board* own = is_known ? nullptr : become_guest()) step_board = own;
  if (!step_board) return nullptr;
  set_own_board(*step_board, is_known || is_guest() ? own_pid() : 0);
  collector_pid = step_board->collector_pid;
  admit_collector(*step_board);
  // Valgrind makes signal frames of its own, and its tools would report on our threads and our memory.
  if (arch::runs_under_valgrind()) {
    post_aside(board::Aside::Reason::valgrind);
    return step_board;
  }
  if (known_pid() == 0) return step_board;
  first_pid = known_pid();
  watch_forks();
  if (step_board->state == board::State::signal) join_signal_source();
  watch_calling_thread();
  watch_signals();
  // A guest can still be held on the step's board.
  return reached ? reached : step_board;
}

bool has_joined() { return joined; }

board::Board* watching() {
  return first_pid != 0 && !stands_aside() && known_pid() == own_pid() ? step_board : nullptr;
}

board::Board* watching_family() { return first_pid != 0 && known_pid() != 0 ? step_board : nullptr; }

bool is_first_process() { return first_pid != 0 && first_pid == known_pid(); }

void leave_step() {
  board::Annex* annex = reporting();
  if (!annex || stands_aside()) return;
  post_mappings_if_sampled(*annex);
  post_event(*annex, board::Event::Kind::thread_ended);
}

}  // namespace jobwake::rank
