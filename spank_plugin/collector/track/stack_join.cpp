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
/// The same for one whose next samples come with the excerpts that the last has missed.
constexpr Duration ordering_lasts = 30ms;
constexpr Duration python_lasts = 200ms;
/// Its functions take their places by the native frames, so none of those may be omitted.
constexpr size_t most_frames_of_python = 8192;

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
    const size_t most_frames = python_in(sample->path) ? most_frames_of_python : max_path_frames;
    if (!unwinder.unwind_and_check(*sample->space, sample->thread->tid, sample->registers, stack, path,
                                   most_frames))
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
    if (sample->path.complete || Clock::now() - sample->time > longest_join_delay) continue;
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
    trust.add_try(join.first.has_value());
    if (join.watched && join.first)
      trust.add_watch(std::min(Clock::now() - start, longest_watch), join.changes);
    if (join.first && join.delay <= longest_join_delay && trust.covers(join.delay))
      join.sample->path = std::move(*join.first);
  }
}

void add_outer_ends(std::span<Sample* const> samples, Unwinder& unwinder) {
  // Many frames in the copy are the sign of a deep stack, as few are that of large frames.
  constexpr size_t least_frames = 16;
  std::map<LiveThread*, std::vector<Sample*>> by_thread;
  for (Sample* sample : samples) {
    if (!python_in(sample->path) && sample->path.frames.size() >= least_frames)
      by_thread[sample->thread].push_back(sample);
  }
  for (const auto& [thread, own] : by_thread) {
    OuterEnd& outer_end = thread->outer_end;
    const Sample& latest = *own.back();
    outer_end.learn(*latest.space, thread->tid, latest.registers, latest.stack, unwinder);
    if (!outer_end.is_known()) continue;
    outer_end.read(thread->tid);
    for (Sample* sample : own) {
      outer_end.complete(sample->path, sample->outermost_sp, sample->time);
      if (!sample->path.complete) continue;
      sample->left_copy = false;
      sample->needs_live_stack = !outer_end.is_read_enough();
    }
  }
}

void expect_next_sample(const Sample& sample, Duration period) {
  LiveThread& thread = *sample.thread;
  thread.gets_excerpts |= !sample.excerpts.empty();
  if (sample.needs_live_stack && (sample.path.complete || !thread.join_trust.is_in_vain()))
    thread.joins_until = sample.time + period + (thread.gets_excerpts ? ordering_lasts : joining_lasts);
  if (sample.in_python)
    thread.python_until = sample.time + period + (thread.gets_excerpts ? ordering_lasts : python_lasts);
  thread.last_sample = sample.time;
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
