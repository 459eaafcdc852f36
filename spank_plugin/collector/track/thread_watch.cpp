#include "spank_plugin/collector/track/thread_watch.hpp"

#include "lib/arch/system_calls.hpp"
#include "lib/frames/waits.hpp"
#include "spank_plugin/collector/track/system_calls.hpp"

namespace jobwake {
namespace {

/// A thread that keeps changing between running and blocked is looked at often, a steady one rarely.
constexpr Duration shortest_interval = 10ms;
constexpr Duration usual_interval = 100ms;
constexpr Duration steady_interval = 240ms;
/// For one that is not its process's first, and has long been asleep.
constexpr Duration dormant_interval = 2s;
/// A line in a log, or a few files of /proc.
constexpr uint64_t most_heartbeat_bytes = 65536;
constexpr std::string_view fault_wait_name = "page fault";

}  // namespace

ThreadWatch::ThreadWatch(pid_t process, pid_t thread, Instant start, SchedulerTimes baseline)
    : process_(process),
      thread_(thread),
      files_(process, thread),
      split_(start, baseline),
      steady_since_(start),
      woke_(start),
      looked_(start) {}

std::optional<SchedulerTimes> ThreadWatch::read_times() {
  return parse_schedstat(files_.schedstat.read().value_or(""));
}

char ThreadWatch::read_state_letter() const {
  const std::string_view state = field_text(read_status(process_, thread_), "State:");
  return state.empty() ? 'X' : state.front();
}

bool ThreadWatch::slept_lately() {
  const uint64_t sleeps = field_number(read_status(process_, thread_), "voluntary_ctxt_switches:");
  return unseen_sleeps_.count(sleeps, page_faults_in(files_.stat.read().value_or("")).major);
}

/// Worth the cost only for a wait that outlasts a look.
void ThreadWatch::learn_details_of_wait() {
  const char letter = read_state_letter();
  if (letter == 'T' || letter == 't') glance_.state = ThreadState::stopped;
  if (letter == 'D') glance_.state = ThreadState::in_device_wait;
  if (takes_descriptor(wait_)) object_ = read_descriptor_target(process_, blocked_at_.arguments[0]);
}

void ThreadWatch::name_wait(const BlockedAt& at) {
  if (at.system_call < 0) {
    // A fault may be over by now, and a stop is not.
    const char letter = read_state_letter();
    wait_ = letter == 'T' || letter == 't' ? "stopped" : fault_wait_name;
    return;
  }
  wait_ = arch::system_call_name(at.system_call);
  if (direction_of(wait_))
    channel_ = channel_of(read_descriptor_target(process_, at.arguments[0])).value_or(Channel::pipe);
}

ThreadWatch::State ThreadWatch::read_state(const SchedulerTimes& times, const AddressSpace& space,
                                           Unwinder& unwinder) {
  const bool unwind_again = std::exchange(path_in_doubt_, false) && !path_.complete;
  if (split_.blocked() && times == split_.last_times() && !unwind_again) {
    if (!std::exchange(details_known_, true)) learn_details_of_wait();
    return State::still_blocked;
  }
  details_known_ = false;
  glance_.state = ThreadState::blocked;
  object_.clear();
  channel_ = Channel::file;
  const auto text = files_.syscall.read();
  if (!text) {
    const char letter = read_state_letter();
    if (letter == 'X' || letter == 'Z') return State::gone;
    if (letter == 'R') return State::runnable;
    // The files of a thread that has given up its memory are root's.
    denied_ |= may_unwind_ && !is_dying(files_.stat.read().value_or(""));
    path_ = {};
    wait_ = "unknown";
    return State::blocked;
  }
  const auto at = parse_syscall(*text);
  if (!at) return State::runnable;
  if (at->sp == 0) return State::gone;

  Registers registers;
  registers.set(Registers::pc, at->pc);
  registers.set(Registers::sp, last_sp_ = at->sp);
  LiveStack stack(thread_);
  const std::vector<Frame> frames_before = std::exchange(path_.frames, {});
  bool waits_for_gil = false;
  if (may_unwind_) {
    unwinder.unwind(space, thread_, registers, stack, path_);
    waits_for_gil = is_wait_for_gil(path_);
    python_.complete_blocked(space, thread_, path_);
  } else {
    path_ = {};
  }
  name_wait(*at);
  if (waits_for_gil && wait_kind_of(wait_) == WaitKind::lock) wait_ = gil_wait_name;
  const BlockedAt before = std::exchange(blocked_at_, *at);
  if (read_times() == times) return State::blocked;
  // It ran meanwhile, so the stack changed under the unwinder; unless it waits there again and again, as for
  // one page of a file after the other.
  const bool is_as_before =
      before.pc == at->pc && before.sp == at->sp && path_.complete && path_.frames == frames_before;
  return is_as_before ? State::blocked : State::runnable;
}

void ThreadWatch::read_bytes() {
  const std::optional<std::string_view> io = files_.io.read();
  if (!io) return;
  read_bytes_ = field_number(*io, "rchar:");
  written_bytes_ = field_number(*io, "wchar:");
  stored_read_bytes_ = field_number(*io, "read_bytes:");
  stored_written_bytes_ = field_number(*io, "write_bytes:");
  // A call may dirty two pages more than it writes. What is stored beyond that comes from a call that has not
  // returned yet, or through a mapping.
  constexpr uint64_t slack_bytes = 2 * 4096;
  write_calls_ = field_number(*io, "syscw:");
  const uint64_t all_slack_bytes = slack_bytes * write_calls_;
  written_bytes_ =
      std::max(written_bytes_, stored_written_bytes_ - std::min(stored_written_bytes_, all_slack_bytes));
}

void ThreadWatch::record_bytes(Thread& thread) const {
  thread.read_bytes = read_bytes_;
  thread.written_bytes = written_bytes_;
  thread.reads.stored_bytes = stored_read_bytes_;
  thread.writes.stored_bytes = stored_written_bytes_;
  const std::optional<Direction> direction = state_ == State::blocked ? direction_of(wait_) : std::nullopt;
  if (!direction) return;
  Traffic& traffic = *direction == Direction::in ? thread.reads : thread.writes;
  traffic.blocked_on |= 1U << static_cast<int>(channel_);
}

void ThreadWatch::note_sample(Instant time, Duration period, uint64_t sp, bool has_stack) {
  sampled_since_look_ += period;
  last_sp_ = sp;
  if (state_ == State::still_blocked) interval_ = 0ns;
  // A thread that frees its process's memory has no stack any more.
  dying_since_ = has_stack ? std::nullopt : std::optional(dying_since_.value_or(time));
}

/// Dying takes CPU time, and would pass for progress.
void ThreadWatch::look_for_death(Instant now) {
  if (state_ == State::still_blocked) return;
  const bool waits_in_its_program = state_ == State::blocked && path_.complete;
  dying_ = !waits_in_its_program && is_dying(files_.stat.read().value_or(""));
  dying_since_ = dying_ ? std::optional(dying_since_.value_or(now)) : std::nullopt;
}

void ThreadWatch::look(const AddressSpace& space, Unwinder& unwinder) {
  const auto times = read_times();
  const Instant now = Clock::now();
  state_ = times ? read_state(*times, space, unwinder) : State::gone;
  const Duration interval = now - std::exchange(looked_, now);
  if (state_ == State::gone) return;
  look_for_death(now);

  const Duration ran = times->running - split_.last_times().running;
  const Duration waited = times->waiting - split_.last_times().waiting;
  glance_.ran_us = to_us(ran);
  glance_.waited_us = to_us(waited);
  glance_.woke = *times != split_.last_times();
  if (state_ == State::runnable) glance_.state = ran > waited ? ThreadState::running : ThreadState::preempted;
  const uint64_t bytes_before = read_bytes_ + written_bytes_;
  write_calls_before_ = write_calls_;
  if (glance_.woke) {
    has_run_ = true;
    read_bytes();
  }
  const uint64_t moved_bytes = read_bytes_ + written_bytes_ - bytes_before;
  glance_.is_timed = has_timeout(wait_, blocked_at_.arguments);
  glance_.is_main = thread_ == process_;
  glance_.pulsed =
      !glance_.is_main && glance_.is_timed && moved_bytes > 0 && moved_bytes <= most_heartbeat_bytes;
  glance_.moved_bytes = moved_bytes > 0 && !glance_.pulsed;

  const bool was_blocked = split_.blocked();
  bool sleeps_unseen = false;
  const Duration unplaced = split_.unplaced();
  credit_ =
      split_.look(now, *times, state_ != State::runnable, [&] { return sleeps_unseen = slept_lately(); });
  changed_ =
      was_blocked != split_.blocked() || (sleeps_unseen && split_.unplaced() - unplaced > interval / 20);
  sampled_since_look_ = 0ns;
}

void ThreadWatch::record_unseen_faults(Recorder& recorder, ThreadLog& log, Instant end,
                                       Duration length) const {
  if (length > 0ns && unseen_sleeps_.were_faults())
    recorder.add_blocked(log, recorder.blocked_path(log, {}, fault_wait_name), end, length);
}

void ThreadWatch::record_place(Recorder& recorder, ThreadLog& log) {
  if (state_ != State::runnable) recorder.sight(log, blocked_path_, looked_);
  glance_.time_us = recorder.offset_us(looked_);
  glance_.blocked_path = blocked_path_;
  glance_.object = object_;
  recorder.add_glance(log, glance_);
}

bool ThreadWatch::record_look(Recorder& recorder, ThreadLog& log) {
  if (state_ == State::gone) return false;
  recorder.add_blocked(log, blocked_path_, looked_ - credit_.current, credit_.earlier);
  earlier_path_ = blocked_path_;
  if (state_ == State::blocked) {
    const uint32_t path = recorder.blocked_path(log, path_, wait_name_on(wait_, channel_));
    changed_ |= std::exchange(blocked_path_, path) != path;
    // On a busy node, a look rarely meets a wait this short. Met twice in a row, it has gone on in between.
    if (wait_ == fault_wait_name && (path == earlier_path_ || unseen_sleeps_.were_faults())) {
      credit_.current += credit_.too_old;
    } else {
      record_unseen_faults(recorder, log, looked_ - credit_.current, credit_.too_old);
    }
    unseen_sleeps_.note_seen_blocked();
  }
  if (state_ != State::runnable) recorder.add_blocked(log, blocked_path_, looked_, credit_.current);
  if (!dying_) record_place(recorder, log);
  if (denied_) {
    recorder.add_problem(
        "the kernel denied reading the stacks of some blocked threads (see kernel.yama.ptrace_scope), so "
        "their time has no call path");
  }
  if (!python_.problem().empty()) recorder.add_problem(std::string(python_.problem()));
  recorder.set_times(log, split_.totals(), looked_);
  record_bytes(log.change());

  // An interval that grew after every quiet look would favour the longer of two alternating waits.
  if (changed_) steady_since_ = looked_;
  if (glance_.woke) woke_ = looked_;
  const Duration steady = looked_ - steady_since_;
  interval_ =
      std::clamp(steady / 5, shortest_interval, std::clamp(steady / 10, usual_interval, steady_interval));
  if (state_ == State::still_blocked && thread_ != process_)
    interval_ = std::clamp((looked_ - woke_) / 4, interval_, dormant_interval);
  return true;
}

LookedAt ThreadWatch::last_findings() const {
  LookedAt found{.earlier_path = earlier_path_,
                 .earlier_us = to_us(credit_.earlier),
                 .write_calls = write_calls_ - std::min(write_calls_, write_calls_before_)};
  if (state_ == State::runnable) return found;
  found.wait = {blocked_path_, to_us(credit_.current), wait_, blocked_at_.arguments,
                state_ == State::blocked};
  return found;
}

void ThreadWatch::note_leaving(Instant time, std::optional<Duration> cpu_clock) {
  const bool said_so_itself = leaving_ && leaving_->first >= split_.last_time();
  if (cpu_clock || !said_so_itself) leaving_ = {time, cpu_clock};
}

std::optional<Instant> ThreadWatch::take_stated_end() {
  if (!leaving_ || leaving_->first < last_seen()) return std::nullopt;
  if (leaving_->second) final_cpu_time_ = *leaving_->second - split_.baseline().running;
  return leaving_->first;
}

void ThreadWatch::record_end(Instant time, Recorder& recorder, ThreadLog& log) {
  const Duration estimate = split_.running() + sampled_since_look_;
  const TimeSplit::Credit credit = split_.end(time, final_cpu_time_ > 0ns ? final_cpu_time_ : estimate);
  recorder.add_blocked(log, blocked_path_, time, credit.earlier);
  record_unseen_faults(recorder, log, time, credit.too_old);
  recorder.set_times(log, split_.totals(), time);
  log.change().ended = true;
}

}  // namespace jobwake
