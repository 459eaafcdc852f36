#include "analyzer/diagnose/print/runtimes_text.hpp"

#include <fmt/format.h>

#include <set>

#include "analyzer/diagnose/message_words.hpp"
#include "analyzer/diagnose/print/stack_text.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string thread_heading(const UserThreadClass& each) {
  const uint64_t unnamed = each.count - std::min<uint64_t>(each.count, each.names.size());
  constexpr uint64_t notable_us = 2'000'000;
  return fmt::format("{}{} in rank{} {}: {}{}", join(each.names, ", "),
                     unnamed == 0 ? "" : fmt::format(" and {} more", count_text(unnamed)),
                     each.ranks.size() == 1 ? "" : "s", short_ranges(each.ranks), each.state,
                     each.age_us < notable_us ? ""
                                              : fmt::format(", as of {} earlier",
                                                            duration_text(static_cast<double>(each.age_us))));
}

std::string coroutines_text(const Diagnosis& diagnosis, std::span<const UserThreadClass> classes) {
  Table table("rll");
  for (const UserThreadClass& each : classes) {
    table.add({count_text(each.count), own_place(diagnosis, diagnosis.stacks[each.stack]),
               fmt::format("in rank{} {}", each.ranks.size() == 1 ? "" : "s", short_ranges(each.ranks))});
  }
  return "\nPending coroutines\n" + table.text();
}

}  // namespace

std::string queues_text(const Diagnosis& diagnosis) {
  constexpr size_t most_rows = 24;
  constexpr size_t most_of_a_rank = 8;
  std::set<uint32_t> odd;
  for (const RankPosition& culprit : diagnosis.culprits) odd.insert(culprit.rank);
  for (const NearMiss& miss : diagnosis.near_misses) odd.insert({miss.send.rank, miss.receive.rank});
  Table table("rlllrl");
  size_t rows = 0;
  uint64_t total = 0;
  for (const bool first : {true, false}) {
    for (const RankQueue& queue : diagnosis.queues) {
      if (odd.contains(queue.rank) != first) continue;
      total += queue.pending.size() + queue.omitted;
      for (const PendingMessage& message :
           std::span(queue.pending)
               .first(std::min({queue.pending.size(), most_of_a_rank, most_rows - rows}))) {
        table.add({fmt::format("rank {}", queue.rank),
                   (message.is_send ? "sends to " : "receives from ") + peer_text(message), tag_text(message),
                   communicator_text(message), bytes_text(static_cast<double>(message.bytes)),
                   message.matched ? "under way" : ""});
        ++rows;
      }
    }
  }
  if (rows == 0) return "";
  return "\nPending messages\n" + table.text() +
         (total > rows ? fmt::format("  {} more; see --format json.\n", count_text(total - rows)) : "");
}

std::string user_threads_text(const Diagnosis& diagnosis) {
  constexpr size_t most_classes = 24;
  const std::vector<UserThreadClass>& classes = diagnosis.user_thread_classes;
  if (classes.empty()) return "";
  uint64_t total = 0;
  for (const UserThreadClass& each : classes) total += each.count;
  const std::string& runtime = classes.front().runtime;
  if (runtime == runtime_of_coroutines)
    return coroutines_text(diagnosis, std::span(classes).first(std::min(classes.size(), most_classes)));
  std::string text =
      printable(fmt::format("{} by state and call path", count_of(total, runtime + " thread")));
  text = "\n" + text + "\n";
  bool after_stack = true;
  for (const UserThreadClass& each : std::span(classes).first(std::min(classes.size(), most_classes))) {
    const Stack& stack = diagnosis.stacks[each.stack];
    // The runtime's own threads come last, and get a line each.
    const bool has_stack = stack.own_frame || !stack.complete;
    text += (std::exchange(after_stack, has_stack) || has_stack ? "\n  " : "  ") +
            printable(thread_heading(each));
    text += has_stack ? "\n" + stack_text(diagnosis, stack) : "; in the runtime alone\n";
  }
  if (classes.size() > most_classes)
    text += fmt::format("\n  Those in {} more places are in --format json.\n",
                        count_text(classes.size() - most_classes));
  return text;
}

}  // namespace jobwake
