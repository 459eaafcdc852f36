#include "analyzer/diagnose/runtimes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnose/standing_at.hpp"

namespace jobwake {
namespace {

/// An inspection that a failure or `jobwake diagnose` has asked for is done by then.
constexpr uint64_t inspection_lag_us = 1'000'000;

/// The records are in the order of their processes.
const auto* record_of(const auto& records, const RankPosition& rank) {
  const auto found =
      std::ranges::partition_point(records, [&](const auto& each) { return each.process < rank.process; });
  return found != records.end() && found->process == rank.process ? &*found : nullptr;
}

/// Queues change with every call, so they must have been read at the moment, or in the same standstill.
bool still_hold(const MessageQueues& queues, const RankPosition& rank, uint64_t earliest_us,
                uint64_t latest_us) {
  if (!rank.threads.empty()) {
    earliest_us = std::min(earliest_us, rank.threads.front().since_us);
    latest_us = std::max(latest_us, rank.threads.front().until_us);
  }
  return queues.time_us >= earliest_us && queues.time_us <= latest_us;
}

void add_queue(const MessageQueues& queues, uint32_t rank, Diagnosis& diagnosis) {
  if (queues.pending.empty()) return;
  RankQueue& queue = diagnosis.queues.emplace_back(RankQueue{rank, queues.pending, queues.omitted});
  if (queues.world_rank == rank) return;
  for (PendingMessage& message : queue.pending) message.world_peer.reset();
}

void add_threads(const UserThreads& threads, const RankPosition& rank, uint64_t age_us, StackTable& stacks,
                 Diagnosis& diagnosis) {
  for (const UserThreadGroup& group : threads.groups) {
    StackId stack = stacks.sampled(group.path);
    for (const ThreadPosition& thread : rank.threads) {
      if (group.running && thread.tid == group.tid) stack = thread.stack;
    }
    diagnosis.user_threads.push_back({{rank.rank},
                                      threads.runtime,
                                      group.state,
                                      stacks.within_runtime(stack, threads),
                                      group.count,
                                      group.names,
                                      age_us});
  }
}

}  // namespace

std::set<std::string> read_runtimes(const Recording& recording, const std::vector<RankPosition>& ranks,
                                    std::optional<uint64_t> moment_us, StackTable& stacks,
                                    Diagnosis& diagnosis) {
  const uint64_t end_us = recording.progress.value_or(Progress()).recorded_until_us;
  const uint64_t now_us = std::min(moment_us.value_or(end_us), end_us);
  const uint64_t earliest_us = moment_us.value_or(elapsed(inspection_lag_us, end_us));
  std::set<std::string> notes;
  for (const RankPosition& rank : ranks) {
    if (rank.status == RankStatus::ended) continue;
    if (const MessageQueues* queues = record_of(recording.message_queues, rank)) {
      if (!queues->problem.empty()) notes.insert("no message queues: " + queues->problem);
      if (still_hold(*queues, rank, earliest_us, moment_us.value_or(end_us) + inspection_lag_us))
        add_queue(*queues, rank.rank, diagnosis);
    }
    if (const UserThreads* threads = record_of(recording.user_threads, rank)) {
      // Coroutines are read only while their loop is idle, and change as soon as it runs.
      if (threads->runtime == runtime_of_coroutines && (!rank.chain || rank.chain->coroutines.empty()))
        continue;
      if (!threads->problem.empty())
        notes.insert(fmt::format("{}{} threads: {}", threads->groups.empty() ? "no " : "",
                                 threads->runtime.empty() ? "user-level" : threads->runtime,
                                 threads->problem));
      add_threads(*threads, rank, elapsed(threads->time_us, now_us), stacks, diagnosis);
    }
  }
  return notes;
}

void merge_user_threads(Diagnosis& diagnosis) {
  constexpr size_t most_names = 8;
  std::vector<UserThreadClass> groups = std::exchange(diagnosis.user_threads, {});
  std::ranges::stable_sort(
      groups, [](const UserThreadClass& a, const UserThreadClass& b) { return a.ranks < b.ranks; });
  std::vector<UserThreadClass>& classes = diagnosis.user_thread_classes;
  std::map<std::tuple<std::string, std::string, StackId>, size_t> places;
  uint64_t total = 0;
  for (const UserThreadClass& group : groups) {
    const auto [place, is_new] =
        places.try_emplace({group.runtime, group.state, group.stack}, classes.size());
    if (is_new) classes.push_back({{}, group.runtime, group.state, group.stack});
    UserThreadClass& all = classes[place->second];
    if (all.ranks.empty() || all.ranks.back() != group.ranks.front())
      all.ranks.push_back(group.ranks.front());
    all.count += group.count;
    all.age_us = std::max(all.age_us, group.age_us);
    for (size_t i = 0; i < group.names.size() && all.names.size() < most_names; ++i)
      all.names.push_back(group.names[i]);
    total += std::max<uint64_t>(group.count, group.names.size());
  }
  const auto order = [&](const UserThreadClass& each) {
    return std::pair(!diagnosis.stacks[each.stack].own_frame, each.count);
  };
  std::ranges::stable_sort(
      classes, [&](const UserThreadClass& a, const UserThreadClass& b) { return order(a) < order(b); });

  if (total > max_listed_user_threads) {
    diagnosis.user_threads = classes;
    return;
  }
  for (const UserThreadClass& group : groups) {
    for (const std::string& name : group.names)
      diagnosis.user_threads.push_back(
          {group.ranks, group.runtime, group.state, group.stack, 1, {name}, group.age_us});
  }
}

}  // namespace jobwake
