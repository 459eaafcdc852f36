#include "spank_plugin/rank/notices.hpp"

#include <linux/futex.h>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/guest.hpp"
#include "spank_plugin/rank/hold.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/patience.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/words.hpp"

namespace jobwake::rank {
namespace {

using NoticeKind = board::Notice::Kind;

/// Puts a failure so far ahead of those that it causes that no node's clock can turn the order around.
constexpr timespec head_start{0, 200'000'000};
/// A peer that has raised an exception closes its connections long before it exits. The launcher must not
/// kill it for this rank's failure meanwhile.
constexpr timespec wait_for_lost_peer{3, 0};

JOBWAKE_LARGE board::Moment handled_faults[board::fault_signal_count];
/// These hold ids and not flags, so that a fork starts afresh.
std::atomic<int32_t> speaking_tid;
std::atomic<int32_t> silenced_pid;
uint64_t told_word_bytes;

void describe(board::Moment& moment, const siginfo_t& info, const ucontext_t& context) {
  const bool sent = info.si_code <= SI_USER;
  moment.tid = own_tid();
  moment.signal = info.si_signo;
  moment.signal_code = info.si_code;
  moment.sender_pid = sent && info.si_pid != own_pid() ? info.si_pid : 0;
  moment.address = sent ? 0 : reinterpret_cast<uint64_t>(info.si_addr);
  arch::copy_registers(context, moment.registers);
}

/// What the collector has made of a notice.
struct Answer {
  NoticeKind kind;
  bool lingers = false;
};

void fill_in(board::Notice& notice, const board::Board& shared, NoticeKind kind, int code, bool peers_depend,
             const board::Moment& now) {
  notice.kind = kind;
  notice.pid = own_pid();
  notice.code = code;
  notice.peers_depend = peers_depend;
  notice.time_ns = clock_ns(CLOCK_MONOTONIC);
  notice.words_address = reinterpret_cast<uint64_t>(own_words());
  notice.second = current_second(shared);
  notice.lingers = false;
  told_word_bytes = own_word_bytes();
  arch::copy_bytes(&notice.now, &now, sizeof now);
  arch::copy_bytes(notice.handled, handled_faults, sizeof handled_faults);
}

Answer send_and_wait(board::Board& own, NoticeKind kind, int code, bool peers_depend,
                     const board::Moment& now) {
  // Only one thread speaks at a time.
  board::Notice& notice = own.notices[0];
  fill_in(notice, own, kind, code, peers_depend, now);
  tell_as_guest(notice);
  return {notice.kind, notice.lingers != 0};
}

Answer post_and_wait(board::Board& shared, NoticeKind kind, int code, bool peers_depend,
                     const board::Moment& now) {
  const uint64_t time_ns = clock_ns(CLOCK_MONOTONIC);
  Patience patience(shared);
  uint32_t place = 0;
  while ((place = shared.notice_places.take(board::max_notices)) == board::max_notices) {
    if (!patience.lasts()) return {kind};
    pause_briefly();
  }
  board::Notice& notice = shared.notices[place];
  fill_in(notice, shared, kind, code, peers_depend, now);
  notice.time_ns = time_ns;

  std::atomic<uint32_t>& answers = shared.notice_answers[place];
  const uint32_t answers_before = answers;
  shared.notice_places.fills[place] = board::Fill::full;
  ++shared.bell;
  kernel(SYS_futex, &shared.bell, FUTEX_WAKE, 1);
  const timespec pause{0, 100'000'000};
  while (answers == answers_before && patience.lasts())
    kernel(SYS_futex, &answers, FUTEX_WAIT, answers_before, &pause);
  // Another process may have taken the place by now.
  const Answer answer{notice.kind, notice.lingers != 0};
  return notice.pid == own_pid() ? answer : Answer{kind};
}

/// A second thread that fails must not end the process while the first still speaks, or is held.
bool take_turn(int32_t tid) {
  for (int32_t speaker = 0; !speaking_tid.compare_exchange_strong(speaker, tid);) {
    if (speaker == tid) return false;
    if (failed(kernel(SYS_tgkill, own_pid(), speaker, 0))) continue;
    pause_briefly();
    speaker = 0;
  }
  return true;
}

/// Null for a notice that is of no rank's failure.
const char* words_for_hold(NoticeKind kind, int code) {
  switch (kind) {
    case NoticeKind::signal: return "got signal";
    case NoticeKind::exit: return code == 0 ? nullptr : "exits with code";
    case NoticeKind::mpi_error: return "has met a fatal MPI error, with code";
    case NoticeKind::mpi_abort: return "aborts MPI with code";
    default: return nullptr;
  }
}

void after_final_word(board::Board& shared, Answer answer, int code, bool peers_depend) {
  const bool was_no_failure = answer.kind == NoticeKind::mpi_message ||
                              answer.kind == NoticeKind::alone_in_mpi ||
                              answer.kind == NoticeKind::traceback_at_finalize;
  if (was_no_failure) return;
  silenced_pid = own_pid();
  const char* what = words_for_hold(answer.kind, code);
  if (!what) return;
  hold_at_abort(shared, what, code);
  if (peers_depend) {
    kernel(SYS_nanosleep, &head_start, 0);
  } else if (answer.lingers) {
    kernel(SYS_nanosleep, &wait_for_lost_peer, 0);
  }
}

void tell(NoticeKind kind, int code, bool peers_depend, const board::Moment& now, Finality finality) {
  board::Board* shared = watching();
  if (!shared || !take_turn(now.tid)) return;
  // No handler may jump out of here and leave the others waiting. SIGTERM must still end a held rank.
  const uint64_t others = ~(uint64_t{1} << (SIGTERM - 1));
  uint64_t mask_before = 0;
  kernel(SYS_rt_sigprocmask, SIG_SETMASK, &others, &mask_before, sizeof others);
  if (silenced_pid != own_pid() || kind == NoticeKind::more_words || kind == NoticeKind::recovered) {
    const Answer answer =
        (is_guest() ? send_and_wait : post_and_wait)(*shared, kind, code, peers_depend, now);
    if (finality == Finality::final) after_final_word(*shared, answer, code, peers_depend);
  }
  speaking_tid = 0;
  kernel(SYS_rt_sigprocmask, SIG_SETMASK, &mask_before, 0, sizeof others);
}

}  // namespace

void tell_of_signal(const siginfo_t& info, const ucontext_t& context, Finality finality) {
  board::Moment now;
  describe(now, info, context);
  tell(NoticeKind::signal, info.si_signo, in_mpi_program && is_first_process(), now, finality);
}

void tell_of_call(NoticeKind kind, int code, bool peers_depend) {
  if (!watching()) return;
  board::Moment now;
  now.tid = own_tid();
  now.signal = 0;
  arch::copy_own_registers(now.registers);
  tell(kind, code, peers_depend, now, Finality::final);
}

void tell_of_later_words() {
  if (silenced_pid == known_pid() && own_word_bytes() != told_word_bytes)
    tell_of_call(NoticeKind::more_words, 0, false);
}

void tell_if_recovered() {
  if (silenced_pid == known_pid() && own_words() && own_words()->has_traceback)
    tell_of_call(NoticeKind::recovered, 0, false);
}

void note_handled_fault(int index, const siginfo_t& info, const ucontext_t& context) {
  describe(handled_faults[index], info, context);
}

bool has_handled_a_fault() {
  for (const board::Moment& fault : handled_faults) {
    if (fault.tid != 0 && fault.tid == own_tid()) return true;
  }
  return false;
}

}  // namespace jobwake::rank
