#include <fmt/format.h>

#include <span>

#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/diagnose/print/runtimes_text.hpp"
#include "analyzer/diagnose/print/stack_text.hpp"
#include "analyzer/diagnose/print/task_groups_formats.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t most_classes_shown = 12;
constexpr size_t most_thread_groups_shown = 6;

std::string states_text(const Diagnosis& diagnosis, const ThreadGroup& group) {
  std::vector<std::string> parts;
  const Wait& wait = diagnosis.stacks[group.example.stack].wait;
  const bool names_wait = wait && wait.kind != WaitKind::stopped && wait.kind != WaitKind::unknown;
  for (size_t i = 0; i < group.states.size(); ++i) {
    if (group.states[i] == 0) continue;
    const auto state = static_cast<ThreadState>(i);
    std::string part = group.states[i] == group.count ? "" : count_text(group.states[i]) + " ";
    part += thread_state_name(state);
    if (state == ThreadState::in_device_wait) part += " uninterruptibly";
    if (state > ThreadState::preempted && names_wait) part += " in " + wait.name;
    if (state > ThreadState::preempted && !group.example.object.empty())
      part += " on " + group.example.object;
    parts.push_back(std::move(part));
  }
  constexpr uint64_t notable_us = 500'000;
  const std::string least = duration_text(static_cast<double>(group.least_still_us));
  const std::string most = duration_text(static_cast<double>(group.most_still_us));
  const bool alike = group.most_still_us - group.least_still_us <= group.most_still_us / 10;
  return join(parts, ", ") +
         (group.most_still_us < notable_us ? "" : "; there for " + (alike ? least : least + " to " + most));
}

std::string class_heading(const Diagnosis& diagnosis, const RankClass& each) {
  const ThreadPosition& thread = each.first_threads.example;
  std::string heading = ranks_text(each.ranks, each.nodes) +
                        (each.ranks.size() > 1 ? " (" + count_text(each.ranks.size()) + ")" : "");
  if (!thread.main && thread.tid != 0) heading += fmt::format(", thread {} ({})", thread.tid, thread.name);
  switch (each.status) {
    case RankStatus::failed:
      return heading + (diagnosis.failure->notice ? ": failed here"
                                                  : ": failed; last sampled stack, not that of the failure");
    case RankStatus::silent:
      return heading + ": silent" + (thread.tid == 0 ? "" : "; as of the last checkpoint");
    case RankStatus::ended: return heading + ": had exited";
    case RankStatus::held: return heading + ": held for a debugger";
    default: return heading + ": " + states_text(diagnosis, each.first_threads);
  }
}

std::string group_heading(const Diagnosis& diagnosis, const ThreadGroup& group) {
  const Stack& stack = diagnosis.stacks[group.example.stack];
  const std::string place = stack.own_frame ? "in " + own_place(diagnosis, stack) : "";
  if (!group.program.empty())
    return fmt::format("{} {} {}{}", count_text(group.count), group.count == 1 ? "child," : "children,",
                       group.program, place.empty() ? "" : ", " + place);
  const char* library = stack.meanings.is_communication() ? "for the collectives"
                        : stack.communication             ? "of the MPI library"
                                                          : "of a library";
  return count_of(group.count, "thread") + " " + (place.empty() ? library : place);
}

std::string groups_text(const Diagnosis& diagnosis, std::span<const ThreadGroup> groups,
                        std::string_view noun) {
  std::string text;
  for (const ThreadGroup& group : groups.first(std::min(groups.size(), most_thread_groups_shown)))
    text += printable(
                fmt::format("    + {}: {}", group_heading(diagnosis, group), states_text(diagnosis, group))) +
            "\n";
  if (groups.size() > most_thread_groups_shown)
    text += fmt::format("    + {} in {} more places\n", noun, groups.size() - most_thread_groups_shown);
  return text;
}

std::string class_text(const Diagnosis& diagnosis, const RankClass& each) {
  std::string text = "\n  " + printable(class_heading(diagnosis, each)) + "\n";
  const bool has_no_place =
      each.status == RankStatus::failed && each.first_threads.example.stack == unknown_stack;
  if (has_no_place && diagnosis.cause) return "";
  if (each.first_threads.example.tid != 0)
    text += stack_text(diagnosis, diagnosis.stacks[each.first_threads.example.stack]);
  return text + groups_text(diagnosis, each.other_threads, "threads") +
         groups_text(diagnosis, each.children, "children");
}

std::string classes_text(const Diagnosis& diagnosis) {
  const std::vector<RankClass>& classes = diagnosis.classes;
  if (classes.empty()) return "";
  const char* when = diagnosis.still_running ? "now"
                     : diagnosis.failure     ? "at the first failure"
                                             : "before the job was ended";
  std::string text;
  const size_t first_ones = std::min(classes.size(), most_classes_shown) - 1;
  for (const RankClass& each : std::span(classes).first(first_ones)) text += class_text(diagnosis, each);
  if (classes.size() > most_classes_shown)
    text += fmt::format("\n  {} more classes are in --format json.\n",
                        count_text(classes.size() - most_classes_shown));
  text += class_text(diagnosis, classes.back());
  return text.empty() ? "" : fmt::format("\nRanks by call path {}, the odd ones first\n{}", when, text);
}

std::string memory_text(const Diagnosis& diagnosis) {
  constexpr size_t most_rows = 10;
  constexpr uint64_t bar_width = 40;
  const std::vector<MemoryPoint>& curve = diagnosis.memory;
  if (curve.empty() || diagnosis.culprits.empty()) return "";
  uint64_t scale = std::max(diagnosis.memory_limit_bytes, bar_width);
  for (const MemoryPoint& point : curve) scale = std::max(scale, point.rss_bytes);
  Table table("rrl");
  const size_t rows = std::min(curve.size(), most_rows);
  for (size_t row = 0; row < rows; ++row) {
    const MemoryPoint& point = curve[rows == 1 ? 0 : row * (curve.size() - 1) / (rows - 1)];
    table.add({duration_text(static_cast<double>(point.time_us)),
               bytes_text(static_cast<double>(point.rss_bytes)),
               std::string(point.rss_bytes / (scale / bar_width), '#')});
  }
  return fmt::format("\nMemory of rank {}\n{}", diagnosis.culprits.front().rank, table.text());
}

}  // namespace

std::string diagnosis_text(const Diagnosis& diagnosis) {
  std::string page = join(diagnosis.headline, "\n") + "\nNext: " + diagnosis.next_step + "\n";
  page += task_groups_text(diagnosis.task_groups) + memory_text(diagnosis) + queues_text(diagnosis) +
          user_threads_text(diagnosis) + classes_text(diagnosis);
  if (!diagnosis.job.steps.empty()) {
    page += fmt::format("\nCoverage\n  {} of {} recorded.\n", count_text(diagnosis.ranks_recorded),
                        count_of(diagnosis.ranks_expected, "rank"));
  }
  for (const std::string& note : diagnosis.notes) page += "  Note: " + printable(note) + ".\n";
  return page;
}

}  // namespace jobwake
