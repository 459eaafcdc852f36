#include "spank_plugin/rank/aside.hpp"

#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

board::Board* own_board;
int32_t pid_on_board;
std::atomic<bool> is_aside;
std::atomic<uint32_t> reasons_posted;
std::atomic<int> threads_calling;

bool collector_saw_filter() {
  if (pid_on_board == 0) return false;
  for (uint32_t i = 0; i < own_board->filtered_count && i < board::max_filtered; ++i) {
    if (own_board->filtered_pids[i] == pid_on_board) return true;
  }
  return false;
}

}  // namespace

void set_own_board(board::Board& shared, int32_t pid) {
  own_board = &shared;
  pid_on_board = pid;
}

int32_t known_pid() { return pid_on_board; }

void post_aside(board::Aside::Reason reason) {
  const uint32_t bit = 1U << static_cast<uint32_t>(reason);
  if (!own_board || (reasons_posted.fetch_or(bit) & bit)) return;
  const uint32_t place = own_board->aside_places.take(board::max_asides);
  if (place == board::max_asides) return;
  board::Aside& aside = own_board->asides[place];
  aside.reason = reason;
  aside.pid = pid_on_board;
  size_t size = 0;
  for (; __progname && __progname[size] && size < sizeof aside.program - 1; ++size)
    aside.program[size] = __progname[size];
  aside.program[size] = 0;
  own_board->aside_places.fills[place] = board::Fill::full;
}

void stand_aside() {
  // A fork may have counted a thread that it does not have.
  constexpr int most_pauses = 50;
  is_aside = true;
  for (int pauses = 0; threads_calling > 0 && pauses < most_pauses; ++pauses) pause_briefly();
}

bool stands_aside() {
  if (!is_aside && collector_saw_filter()) is_aside = true;
  return is_aside;
}

CallsAllowed::CallsAllowed() { ++threads_calling; }
CallsAllowed::~CallsAllowed() { --threads_calling; }

}  // namespace jobwake::rank
