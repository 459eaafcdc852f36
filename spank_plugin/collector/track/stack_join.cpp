#include "spank_plugin/collector/track/stack_join.hpp"

#include <array>
#include <thread>

namespace jobwake {
namespace {

constexpr Duration longest_join_delay = 5ms;
/// Equal pauses would keep step with some loop, and find it in the same place at each look.
constexpr std::array<Duration, 6> watch_pauses{40us, 190us, 15us, 130us, 70us, 240us};
/// A watch that takes longer was held up, and saw no more for it.
constexpr Duration longest_watch = 1200us;
/// A thread is still met at each sample for this long after the last that needed it.
constexpr Duration joining_lasts = 2s;
constexpr Duration python_lasts = 200ms;

struct Join {
  Sample* sample;
  bool watched;
  std::optional<CallPath> first;
  Duration delay{};
  std::vector<Frame> latest;
  int64_t changes = 0;

  void read(Unwinder& unwinder) {
    CopiedStack stack(sample->registers[Registers::sp], sample->stack, sample->thread->tid);
    CallPath path;
    if (!unwinder.unwind_and_check(*sample->space, sample->thread->tid, sample->registers, stack, path))
      return;
    changes += first && path.frames != latest;
    latest = path.frames;
    if (!first) {
      first = std::move(path);
      delay = Clock::now() - sample->time;
    }
  }
};

}  // namespace

void join_live_stacks(std::span<Sample* const> samples, Unwinder& unwinder) {
  std::vector<Join> joins;
  for (Sample* sample : samples) {
    if (Clock::now() - sample->time > longest_join_delay) continue;
    JoinTrust& trust = sample->thread->join_trust;
    const bool watched = trust.take_turn();
    if (!watched && !trust.covers(JoinTrust::usual_delay / 4)) continue;
    Join& join = joins.emplace_back(Join{sample, watched});
    join.read(unwinder);
    // The thread may be in another function just now, and soon back.
    join.watched |= !join.first;
  }

  const Instant start = Clock::now();
  const bool any_watched = std::ranges::any_of(joins, [](const Join& join) { return join.watched; });
  for (const Duration pause : watch_pauses) {
    if (!any_watched) break;
    std::this_thread::sleep_for(pause);
    for (Join& join : joins) {
      if (join.watched) join.read(unwinder);
    }
  }

  for (Join& join : joins) {
    JoinTrust& trust = join.sample->thread->join_trust;
    if (join.watched && join.first)
      trust.add_watch(std::min(Clock::now() - start, longest_watch), join.changes);
    if (join.first && join.delay <= longest_join_delay && trust.covers(join.delay))
      join.sample->path = std::move(*join.first);
  }
}

void expect_next_sample(const Sample& sample, Duration period) {
  if (sample.cut_off) sample.thread->joins_until = sample.time + period + joining_lasts;
  if (sample.in_python) sample.thread->python_until = sample.time + period + python_lasts;
  sample.thread->last_sample = sample.time;
}

Instant next_join(const ProcessTable& table, Cadence cadence, Instant now, std::minstd_rand& random) {
  Instant next = Instant::max();
  bool any_joins = false;
  int count = 0;
  for (const auto& thread : table.threads()) {
    if (thread->ended || now > std::max(thread->joins_until, thread->python_until)) continue;
    any_joins |= now <= thread->joins_until;
    ++count;
    next = std::min(next, cadence.next_try(thread->last_sample, now));
  }
  if (any_joins || count == 0) return std::max(next, now + 200us);
  // Python's frames can wait for a round that serves several threads. A fixed delay could keep step with a
  // loop.
  return std::max(next, now + std::clamp(count * 100us, 200us, 1000us)) + 1us * (random() % 300);
}

}  // namespace jobwake
