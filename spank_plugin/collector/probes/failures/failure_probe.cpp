#include "spank_plugin/collector/probes/failures/failure_probe.hpp"

#include <algorithm>

#include "lib/causes/python_traceback.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/collector/probes/failures/failure_path.hpp"
#include "spank_plugin/collector/probes/failures/fault_circumstances.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/collector/track/rank_naming.hpp"

namespace jobwake {
namespace {

using NoticeKind = board::Notice::Kind;

void describe_fault(const board::Moment& fault, Failure& failure) {
  failure.code = fault.signal;
  failure.signal_code = fault.signal_code;
  failure.address = fault.address;
  failure.sender_pid = fault.sender_pid;
  failure.stack_overflow = is_stack_overflow(fault);
  failure.circumstances = circumstances_of(fault);
}

void describe_call(const board::Notice& notice, const CallPath& path, Failure& failure) {
  failure.is_minor = notice.kind == NoticeKind::minor_exit;
  const bool is_at_finalize = notice.kind == NoticeKind::traceback_at_finalize;
  const bool is_exit = failure.is_minor || is_at_finalize || notice.kind == NoticeKind::exit;
  failure.kind = is_exit ? Failure::Kind::exit : Failure::Kind::mpi_abort;
  failure.code = notice.code;
  failure.inside_mpi = notice.kind == NoticeKind::mpi_message || notice.kind == NoticeKind::mpi_error;
  failure.returned_from_main = is_at_finalize || is_after_main(path);
}

bool has_ended_by_exception(const Speaker& speaker) {
  const std::optional<PrintedException> printed = last_exception_in(read_last_words(speaker).errors);
  return printed && printed->from_top && !printed->ended_worker;
}

/// A record can be replaced, but not removed.
void take_back(Failure& failure) {
  failure = {.process = failure.process,
             .thread = failure.thread,
             .task = failure.task,
             .rank = failure.rank,
             .time_us = failure.time_us,
             .kind = Failure::Kind::exit,
             .is_minor = true};
}

}  // namespace

void FailureProbe::before_drain() {
  // A loop of commands that fail as a matter of course may lose so much to them.
  const Duration allowance = 500ms + (Clock::now() - recorder_.origin()) / 100;
  shared_.spares_minor_exits = waited_for_minor_exits_ > allowance;
  shared_.seconds = seconds();
}

bool FailureProbe::gather() {
  shared_.unanswered = false;
  for (uint32_t place = 0; place < std::min(shared_.notice_places.used.load(), board::max_notices); ++place) {
    if (shared_.notice_places.fills[place] != board::Fill::full) continue;
    places_.push_back(place);
    const board::Notice& notice = shared_.notices[place];
    // Before it is seen waiting for the answer.
    LiveThread* thread = notice.kind == NoticeKind::alone_in_mpi ? nullptr : table_.find(notice.now.tid);
    if (thread) thread->log.standstill().keep();
  }
  return !places_.empty();
}

void FailureProbe::record_gathered(BellCall& call) {
  for (const uint32_t place : places_) {
    if (record(shared_.notices[place])) call.has_fatal_failure = true;
  }
}

bool FailureProbe::record(board::Notice& posted) {
  const board::Notice notice = posted;
  LiveThread* thread = table_.find(notice.now.tid);
  if (!thread || thread->process->pid != notice.pid) return false;
  name_new_ranks(table_, recorder_);
  const LiveProcess& process = *thread->process;
  const Speaker speaker{process, notice.now.tid, notice.words_address, notice.second};
  switch (notice.kind) {
    case NoticeKind::alone_in_mpi:
      recorder_.add_singleton({recorder_.process(process.id).rank,
                               std::hash<std::string>()(join(read_arguments(process.pid), "\n"))});
      return false;
    case NoticeKind::more_words:
      if (Failure* failure = recorder_.change_failure(process.id);
          failure && failure->role == FailureRole::unexplained)
        witness_.hear(speaker, *failure);
      return false;
    case NoticeKind::recovered:
      if (Failure* failure = recorder_.change_failure(process.id)) take_back(*failure);
      return false;
    case NoticeKind::traceback_at_finalize:
      if (!has_ended_by_exception(speaker)) return false;
      posted.kind = NoticeKind::exit;
      break;
    default: break;
  }
  return record_failure(posted, notice, *thread);
}

bool FailureProbe::record_failure(board::Notice& posted, const board::Notice& notice, LiveThread& thread) {
  table_.reread_mappings(*thread.process);
  Unwinder& unwinder = scheduler_.unwinders().front();
  const AddressSpace& space = *thread.process->space;
  const Process& process = recorder_.process(thread.process->id);
  Failure failure{.process = process.id,
                  .thread = thread.log.record().id,
                  .task = process.task,
                  .rank = process.rank,
                  .time_us = recorder_.offset_us(Instant(Duration(notice.time_ns))),
                  .peers_depend = notice.peers_depend != 0,
                  .is_task = process.parent == 0};

  CallPath path = path_at(notice.now, space, unwinder);
  if (notice.kind == NoticeKind::mpi_message) {
    if (!is_called_by_mpi(path)) return false;
    posted.kind = NoticeKind::mpi_error;
  }
  const board::Moment* fault = fault_being_handled(notice, path, space);
  if (fault) path = path_at(*fault, space, unwinder);
  if (!fault && notice.kind == NoticeKind::signal) fault = &notice.now;
  if (fault) {
    describe_fault(*fault, failure);
  } else {
    drop_own_frames(path);
    describe_call(notice, path, failure);
  }
  thread.watch.python().complete_failed(space, thread.tid, path);
  failure.in_python = std::ranges::any_of(path.frames, [](const Frame& frame) {
    return frame.module && frame.module->record().id == script_module;
  });
  failure.omitted_frames = drop_middle_if_too_deep(path);

  place_in_family(*thread.process, failure);
  witness_.hear({*thread.process, thread.tid, notice.words_address, notice.second}, failure);
  posted.lingers = failure.role == FailureRole::lost_peer;
  const bool is_fatal = failure.kind != Failure::Kind::exit || failure.peers_depend;
  recorder_.add_failure(std::move(failure), path);
  return is_fatal;
}

void FailureProbe::answer() {
  const Instant now = Clock::now();
  Duration longest_minor_wait{};
  for (const uint32_t place : std::exchange(places_, {})) {
    const board::Notice& notice = shared_.notices[place];
    if (notice.kind == NoticeKind::minor_exit)
      longest_minor_wait = std::max(longest_minor_wait, now - Instant(Duration(notice.time_ns)));
    board::ring(shared_.notice_answers[place]);
    shared_.notice_places.fills[place] = board::Fill::free;
  }
  // One long wait is a busy node's, and must not silence the wrappers that follow.
  waited_for_minor_exits_ += std::min<Duration>(longest_minor_wait, 10ms);
}

}  // namespace jobwake
