#include "spank_plugin/rank/patience.hpp"

#include <cerrno>

#include "spank_plugin/rank/proc_lines.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

/// For one that is stopped, or that cannot be seen.
constexpr uint64_t longest_wait_in_doubt_ns = 3'000'000'000;
/// Most answers come before the first look.
constexpr uint64_t look_interval_ns = 50'000'000;
/// If more time lies between two looks, this process was suspended or starved itself, and so was the
/// collector.
constexpr uint64_t longest_counted_ns = 500'000'000;

enum class CollectorState { at_work, in_doubt, dead };

[[gnu::noinline]] CollectorState state_of(int32_t pid) {
  if (kernel(SYS_kill, pid, 0) == -ESRCH) return CollectorState::dead;
  char letter = 0;
  Line path;
  path << "/proc/" << static_cast<uint64_t>(pid) << "/status";
  for_each_line(path.terminated(), [&](const char* line) {
    if (const char* state = after(line, "State:\t")) letter = *state;
    return letter == 0;
  });
  if (letter == 'Z' || letter == 'X') return CollectorState::dead;
  return letter == 'R' || letter == 'S' || letter == 'D' ? CollectorState::at_work : CollectorState::in_doubt;
}

}  // namespace

Patience::Patience(board::Board& shared) : shared_(shared), last_look_ns_(clock_ns(CLOCK_MONOTONIC)) {}

bool Patience::lasts() {
  if (shared_.unanswered || shared_.state == board::State::off) return false;
  const uint64_t passed_ns = clock_ns(CLOCK_MONOTONIC) - last_look_ns_;
  if (passed_ns < look_interval_ns) return true;
  last_look_ns_ += passed_ns;
  const uint64_t counted_ns = passed_ns < longest_counted_ns ? passed_ns : longest_counted_ns;
  const CollectorState state = state_of(shared_.collector_pid);
  waited_ns_ += counted_ns;
  waited_in_doubt_ns_ = state == CollectorState::at_work ? 0 : waited_in_doubt_ns_ + counted_ns;
  const bool given_up = state == CollectorState::dead || waited_ns_ > longest_wait_ns ||
                        waited_in_doubt_ns_ > longest_wait_in_doubt_ns;
  if (given_up) shared_.unanswered = true;
  return !given_up;
}

}  // namespace jobwake::rank
