#include "spank_plugin/rank/hold.hpp"

#include <sys/prctl.h>

#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

constexpr int mpir_debug_aborting = 2;

JOBWAKE_LARGE constinit Line abort_reason = Line::zeroed();

struct Claim {
  board::Hold* hold;
  bool is_first;
};

Claim claim(board::Board& shared, uint32_t rank) {
  if (shared.state == board::State::off || !shared.chosen_for_hold(rank)) return {};
  for (board::Hold& hold : shared.holds) {
    uint32_t found = 0;
    if (hold.rank_plus_one.compare_exchange_strong(found, rank + 1)) return {&hold, true};
    if (found == rank + 1) return {&hold, false};
  }
  return {};
}

void say(const Line& line) { kernel(SYS_write, 2, line.bytes(), line.size()); }

[[gnu::noinline]] void announce(const board::Board& shared, uint32_t rank, const char* reason) {
  Line line;
  line << "jobwake: rank " << rank << " is held on " << shared.node << ", pid " << own_pid() << ", for up to "
       << shared.hold_seconds << " s" << (*reason ? ": it " : "") << reason
       << ". Debug it with `jobwake attach " << shared.job << " --rank " << rank << shared.command_options
       << "`, or go on with `jobwake release " << shared.job << shared.command_options << "`.\n";
  say(line);
}

[[gnu::noinline]] void announce_timeout(uint32_t rank) {
  Line line;
  say(line << "jobwake: rank " << rank << " goes on, since its hold-timeout has passed.\n");
}

/// `waiting` runs in each pause.
void wait_for_release(board::Board& shared, board::Hold& hold, uint32_t releases_before, const char* reason,
                      const auto& waiting) {
  const uint32_t rank = hold.rank_plus_one - 1;
  kernel(SYS_prctl, PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  hold.released = false;
  hold.pid = own_pid();
  announce(shared, rank, reason);
  const uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + shared.hold_seconds * 1'000'000'000ULL;
  while (!MPIR_debug_gate && shared.releases == releases_before) {
    if (clock_ns(CLOCK_MONOTONIC) >= deadline_ns) {
      announce_timeout(rank);
      break;
    }
    waiting();
    pause_briefly();
  }
  hold.released = true;
  MPIR_debug_gate = 1;
  admit_collector(shared);
}

}  // namespace

void hold_at_start(board::Board& shared) {
  if (!shared.holds_at_start || shared.releases > 0 || !is_the_program(shared)) return;
  const Claim claimed = claim(shared, own_rank());
  if (!claimed.is_first) return;
  const int debugged_before = MPIR_being_debugged;
  wait_for_release(shared, *claimed.hold, 0, "", [] {});
  // Open MPI 4 would otherwise wait in MPI_Init for a second release, from an mpirun that knows of no
  // debugger.
  MPIR_being_debugged = debugged_before;
}

void hold_at_abort(board::Board& shared, const char* what, int number) {
  const bool being_torn_down =
      shared.terminated_ns != 0 && clock_ns(CLOCK_MONOTONIC) < shared.terminated_ns + board::termination_ns;
  if (!shared.holds_at_abort || being_torn_down) return;
  const Claim claimed = claim(shared, own_rank());
  if (!claimed.hold) return;
  const auto magnitude = static_cast<uint64_t>(number < 0 ? -int64_t{number} : number);
  MPIR_debug_abort_string = (abort_reason << what << (number < 0 ? " -" : " ") << magnitude).terminated();
  MPIR_debug_state = mpir_debug_aborting;
  MPIR_debug_gate = 0;
  MPIR_Breakpoint();
  // A debugger that attaches later gets the notice too, once it has made itself known.
  bool told = MPIR_being_debugged != 0;
  wait_for_release(shared, *claimed.hold, shared.releases, MPIR_debug_abort_string, [&] {
    if (told || !MPIR_being_debugged) return;
    told = true;
    MPIR_Breakpoint();
  });
}

}  // namespace jobwake::rank
