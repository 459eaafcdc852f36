#include "analyzer/nightly/guarded_workers.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "lib/sys/error.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {
namespace {

constexpr size_t most_workers = 16;
constexpr size_t no_piece = SIZE_MAX;

struct WorkBoard {
  std::atomic<size_t> next;
  std::atomic<size_t> pieces[most_workers];
  char errors[most_workers][1024];
};

[[noreturn]] void be_worker(const GuardedWork& work, WorkBoard& board, size_t slot, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(0);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  // If this fails, a lower limit is in force.
  const rlimit memory{work.memory_bytes, work.memory_bytes};
  if (work.memory_bytes != 0) ::setrlimit(RLIMIT_DATA, &memory);
  ::signal(SIGPROF, SIG_DFL);
  try {
    for (size_t piece = 0; (piece = board.next++) < work.count; board.pieces[slot] = no_piece) {
      board.pieces[slot] = piece;
      const itimerval limit{{}, {work.longest_piece.count(), 0}};
      ::setitimer(ITIMER_PROF, &limit, nullptr);
      work.perform(piece);
    }
  } catch (const std::exception& error) {
    std::string_view(error.what()).copy(board.errors[slot], sizeof board.errors[slot] - 1);
    board.next = work.count;
  }
  ::_exit(0);
}

}  // namespace

void run_guarded(const GuardedWork& work, size_t workers) {
  const MappedMemory memory = map_shared(Fd(), sizeof(WorkBoard));
  if (!memory) fail_errno("cannot share memory with the workers");
  WorkBoard& board = *new (memory.get()) WorkBoard();
  std::vector<pid_t> pids(std::min({workers, most_workers, work.count}));
  const auto start = [&, parent = ::getpid()](size_t slot) {
    board.pieces[slot] = no_piece;
    if ((pids[slot] = ::fork()) == 0) be_worker(work, board, slot, parent);
    if (pids[slot] < 0) fail_errno("cannot start a worker");
  };
  ::signal(SIGCHLD, SIG_DFL);
  for (size_t slot = 0; slot < pids.size(); ++slot) start(slot);
  for (size_t living = pids.size(); living > 0; std::this_thread::sleep_for(5ms)) {
    for (size_t slot = 0; slot < pids.size(); ++slot) {
      int status = 0;
      if (pids[slot] == 0 || ::waitpid(pids[slot], &status, WNOHANG) == 0) continue;
      if (board.errors[slot][0]) fail("{}", board.errors[slot]);
      if (!WIFSIGNALED(status)) {
        pids[slot] = 0;
        --living;
        continue;
      }
      if (board.pieces[slot] != no_piece) work.on_death(board.pieces[slot], WTERMSIG(status));
      start(slot);
    }
    if (work.on_progress) work.on_progress(std::min(board.next.load(), work.count));
  }
}

}  // namespace jobwake
