#include "analyzer/diagnose/classes.hpp"

#include <algorithm>
#include <set>

#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

/// A thread at work is on another line at every look, so only its own function and the callers count.
using Place = std::tuple<std::vector<uint32_t>, std::string, bool>;

class Places {
 public:
  explicit Places(const Diagnosis& diagnosis) : diagnosis_(diagnosis) {}

  size_t of(const ThreadPosition& thread, bool exact) {
    const bool at_work = !exact && thread.state <= ThreadState::preempted;
    const bool stopped = thread.state == ThreadState::stopped;
    return known_.intern(pair_key(thread.stack, at_work + 2 * stopped), [&] {
      const Stack& stack = diagnosis_.stacks[thread.stack];
      std::vector<uint32_t> frames = stack.frames;
      if (at_work && !stack.communication && stack.own_frame)
        frames.erase(frames.begin(), frames.begin() + static_cast<ptrdiff_t>(*stack.own_frame));
      if ((at_work || stack.communication == 0) && !frames.empty())
        frames.front() = ~diagnosis_.names.locations[frames.front()].function;
      return numbers_.try_emplace({std::move(frames), stack.wait.name, stopped}, numbers_.size())
          .first->second;
    });
  }

 private:
  const Diagnosis& diagnosis_;
  IdMap known_;
  std::map<Place, size_t> numbers_;
};

void add_to(ThreadGroup& group, const ThreadPosition& thread) {
  if (group.count++ == 0) group.example = thread;
  if (group.example.object != thread.object) group.example.object.clear();
  ++group.states[static_cast<size_t>(thread.state)];
  group.least_still_us = std::min(group.least_still_us, thread.still_us);
  group.most_still_us = std::max(group.most_still_us, thread.still_us);
}

struct OpenClass {
  RankClass result;
  std::vector<std::string> nodes;
  std::map<size_t, ThreadGroup> other_threads;
  std::map<std::pair<std::string, size_t>, ThreadGroup> children;
};

}  // namespace

std::vector<RankClass> classify(const std::vector<RankPosition>& ranks, const Diagnosis& diagnosis) {
  std::set<uint32_t> culprits;
  for (const RankPosition& culprit : diagnosis.culprits) culprits.insert(culprit.rank);
  Places places(diagnosis);
  std::map<std::tuple<RankStatus, size_t, bool>, OpenClass> open;
  for (const RankPosition& rank : ranks) {
    const ThreadPosition first = rank.threads.empty() ? ThreadPosition() : rank.threads.front();
    const bool is_proven =
        !diagnosis.wait_cycles.empty() || !diagnosis.abandoned.empty() || diagnosis.hang_mismatch;
    const bool is_apart = is_proven && culprits.contains(rank.rank);
    OpenClass& each = open[{rank.status, places.of(first, rank.exact), is_apart}];
    each.result.ranks.push_back(rank.rank);
    each.result.status = rank.status;
    each.result.has_culprit |= culprits.contains(rank.rank);
    if (each.nodes.empty() || each.nodes.back() != rank.node) each.nodes.push_back(rank.node);
    add_to(each.result.first_threads, first);
    for (size_t i = 1; i < rank.threads.size(); ++i)
      add_to(each.other_threads[places.of(rank.threads[i], false)], rank.threads[i]);
    for (const ProcessThread& child : rank.relatives) {
      if (child.kinship != Kinship::child || !child.thread.main) continue;
      ThreadGroup& group = each.children[{child.program, places.of(child.thread, false)}];
      group.program = child.program;
      add_to(group, child.thread);
    }
  }

  std::vector<RankClass> classes;
  for (auto& [key, each] : open) {
    each.result.nodes = format_node_list(each.nodes);
    for (auto& [place, group] : each.other_threads) each.result.other_threads.push_back(std::move(group));
    for (auto& [place, group] : each.children) each.result.children.push_back(std::move(group));
    classes.push_back(std::move(each.result));
  }
  const auto order = [](const RankClass& each) {
    return std::tuple(!each.has_culprit, each.ranks.size(), each.ranks.front());
  };
  std::ranges::sort(classes, [&](const RankClass& a, const RankClass& b) { return order(a) < order(b); });
  return classes;
}

}  // namespace jobwake
