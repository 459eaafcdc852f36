#include "spank_plugin/collector/record/standstill.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

constexpr uint64_t long_standing_us = 1'000'000;
constexpr uint64_t mark_interval_us = 200'000;
/// A longer gap between looks may mean that the collector has been suspended with the job.
constexpr uint64_t longest_look_gap_us = 5'000'000;
/// A thread that only wakes to poll runs for less than one part in this many.
constexpr uint64_t polling_share = 20;
constexpr uint64_t most_unsampled_periods = 50;
constexpr int most_strays = 2;

/// On a busy node the collector is as late, but then the thread has either wanted a CPU or slept through.
bool spans_suspension(const Glance& glance, uint64_t interval_us) {
  return interval_us > longest_look_gap_us && glance.woke &&
         2 * (glance.ran_us + glance.waited_us) < interval_us;
}

}  // namespace

void Standstill::move(uint64_t time_us) {
  time_us = std::max(time_us, now_.until_us);
  if (now_.until_us - now_.since_us >= long_standing_us) (last_long_ = now_)->until_us = time_us;
  now_.since_us = now_.until_us = time_us;
  now_.awaited = {};
}

void Standstill::work(uint64_t time_us) {
  move(time_us);
  now_.worked_us = now_.since_us;
}

void Standstill::enter(const std::optional<WaitingCall>& call, uint64_t time_us) {
  if (call.has_value() == call_.has_value() && (!call || call->caller == call_->caller)) return;
  work(time_us);
  call_ = call;
  mark_ = marked_us_ = 0;
}

/// One odd mark may be an unwind table's fault; a loop gives a second.
void Standstill::check_mark(uint64_t mark, uint64_t time_us) {
  if (mark == 0) return;
  marked_us_ = time_us;
  if (mark_ == 0 || mark == mark_) {
    mark_ = mark;
    mark_in_doubt_ = false;
  } else if (std::exchange(mark_in_doubt_, true)) {
    work(time_us);
    mark_ = mark;
  }
}

void Standstill::on_sample(const PathTable& paths, uint32_t path, bool complete, uint64_t time_us,
                           const MarkOfCallers& mark_of) {
  sampled_since_look_ = true;
  const std::optional<WaitingCall> call = paths.waiting_call(path);
  if (call_ && !(call && call->caller == call_->caller)) {
    if (!complete && ++strays_ <= most_strays) return;
    const bool between_polls = call_->polls && (!call || call->polls) &&
                               paths.shared_depth(path, call_->caller) == paths.depth(call_->caller);
    if (between_polls) return;
  }
  strays_ = 0;
  enter(call, time_us);
  if (call && time_us >= marked_us_ + mark_interval_us) {
    check_mark(mark_of(paths.depth(path) - paths.depth(call->caller)), time_us);
  }
  sampled_path_ = path;
  if (call || now_.state <= ThreadState::preempted) now_.path = path;
}

/// A heartbeat's few milliseconds can fill the time between two looks, and on a busy node it waits for them.
bool Standstill::only_ticks(const Glance& glance, uint64_t interval_us) {
  constexpr uint64_t longest_tick_us = long_standing_us / polling_share;
  cpu_debt_us_ =
      std::min(2 * longest_tick_us, elapsed(interval_us / polling_share, cpu_debt_us_ + glance.ran_us));
  return !glance.is_main && glance.is_timed && cpu_debt_us_ < longest_tick_us;
}

void Standstill::on_runnable(const Glance& glance, uint64_t interval_us, uint64_t sample_period_us) {
  // A thread that polls is caught awake now and then.
  if (!was_runnable_ && glance.ran_us * polling_share < interval_us) return;
  if (unsampled_us_ > most_unsampled_periods * sample_period_us) {
    enter(std::nullopt, glance.time_us);
    sampled_path_ = incomplete_root;
  }
  if (!call_) work(glance.time_us);
  if (now_.state == ThreadState::stopped) move(glance.time_us);
  if (sampled_path_ != complete_root) now_.path = sampled_path_;
  now_.state = glance.state;
  now_.object.clear();
}

void Standstill::on_look(const PathTable& paths, const Glance& glance, uint64_t sample_period_us) {
  const uint64_t time_us = glance.time_us;
  const uint64_t interval_us = time_us - std::min(time_us, std::exchange(looked_us_, time_us));
  unsampled_us_ = std::exchange(sampled_since_look_, false) ? 0 : unsampled_us_ + glance.ran_us;
  if (spans_suspension(glance, interval_us) || glance.moved_bytes) work(time_us);
  if (glance.woke && paths.meanings(now_.path).has(Meaning::transfer)) work(time_us);
  if (glance.pulsed) now_.pulsed_us = time_us;

  const bool runnable = glance.state <= ThreadState::preempted;
  const bool ticks = only_ticks(glance, interval_us);
  if (runnable) {
    if (!ticks) on_runnable(glance, interval_us, sample_period_us);
  } else {
    const uint32_t path = glance.blocked_path;
    const bool between_polls = call_ && call_->polls && glance.state != ThreadState::stopped &&
                               paths.shared_depth(path, call_->caller) == paths.depth(call_->caller);
    if (!between_polls) enter(paths.waiting_call(path), time_us);
    if (!call_ && !ticks && glance.ran_us * polling_share >= interval_us) work(time_us);
    const bool stop_changed = (glance.state == ThreadState::stopped) != (now_.state == ThreadState::stopped);
    if (stop_changed || (!call_ && path != now_.path)) move(time_us);
    if (!between_polls) now_.path = path;
    now_.state = glance.state;
    now_.object = glance.object;
    now_.is_timed = glance.is_timed;
    unsampled_us_ = 0;
  }
  was_runnable_ = runnable;
  now_.until_us = std::max(now_.until_us, time_us);
  if (!glance.woke) return;
  if (!now_.has_woken()) now_.first_woke_us = time_us;
  now_.woke_us = time_us;
}

bool Standstill::is_due_for_inquiry() const {
  constexpr uint64_t first_inquiry_us = 500'000;
  constexpr uint64_t longest_pause_us = 30'000'000;
  const uint64_t pause_us = std::clamp(length_us() / 2, first_inquiry_us, longest_pause_us);
  return now_.until_us >= std::max(now_.since_us, inquired_us_) + pause_us;
}

void Standstill::set_awaited(Blocker awaited) {
  inquired_us_ = now_.until_us;
  const bool knows_less =
      awaited.kind == Blocker::Kind::unknown || (awaited.threads.empty() && !now_.awaited.threads.empty());
  if (!knows_less) now_.awaited = std::move(awaited);
}

void Standstill::keep(uint64_t until_us) {
  constexpr uint64_t longest_way_out_us = 300'000'000;
  if (kept_ && now_.until_us <= kept_->until_us + longest_way_out_us) return;
  kept_ = now_;
  kept_->until_us = std::max(now_.until_us, until_us);
}

std::vector<Standing> Standstill::standings() const {
  std::vector<Standing> all;
  if (kept_) all.push_back(*kept_);
  if (last_long_) all.push_back(*last_long_);
  all.push_back(now_);
  return all;
}

}  // namespace jobwake
