#include "spank_plugin/rank/process.hpp"

#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/signals.hpp"
#include "spank_plugin/rank/threads.hpp"

namespace jobwake::rank {
namespace {

std::atomic<bool> joined;
board::Board* step_board;
int32_t first_pid;
int32_t watched_pid;

void on_fork_in_child() {
  admit_collector(*step_board);
  watched_pid = watched_pid != 0 && shares_pids(*step_board) ? own_pid() : 0;
  if (!sampling()) return;
  resume_sampling_after_fork();
  if (!shares_pids(*step_board)) return stop_sampling();
  post_event(*step_board, board::Event::Kind::forked);
}

void watch_forks() {
  using Handler = void (*)();
  // glibc links pthread_atfork statically, as a call of the first; musl has only the second.
  if (void* glibc = find_function("__register_atfork", Among::later_modules)) {
    reinterpret_cast<int (*)(Handler, Handler, Handler, void*)>(glibc)(nullptr, nullptr, on_fork_in_child,
                                                                       nullptr);
  } else if (void* musl = find_function("pthread_atfork", Among::later_modules)) {
    reinterpret_cast<int (*)(Handler, Handler, Handler)>(musl)(nullptr, nullptr, on_fork_in_child);
  }
}

}  // namespace

board::Board* join_step() {
  if (joined.exchange(true)) return step_board;
  step_board = connect();
  if (step_board && is_left_alone(*step_board)) step_board = nullptr;
  if (!step_board || step_board->state == board::State::off) return step_board;
  admit_collector(*step_board);
  watch_forks();
  if (!shares_pids(*step_board)) return step_board;
  watched_pid = first_pid = own_pid();
  if (step_board->state == board::State::signal) {
    ++step_board->epoch_of(own_pid());
    post_event(*step_board, board::Event::Kind::program_started);
    start_sampling(*step_board);
  }
  watch_calling_thread();
  watch_signals();
  return step_board;
}

board::Board* watching() { return watched_pid != 0 && watched_pid == own_pid() ? step_board : nullptr; }

bool is_first_process() { return first_pid == own_pid(); }

void leave_step() {
  board::Board* shared = sampling();
  if (!shared) return;
  post_mappings_if_sampled(*shared);
  post_event(*shared, board::Event::Kind::thread_ended);
}

}  // namespace jobwake::rank
