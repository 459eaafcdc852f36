#include "analyzer/diagnose/words.hpp"

#include <fmt/format.h>

#include <csignal>

#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// The library function that the program's own line has called.
std::string callee_name(const Diagnosis& diagnosis, const Stack& stack) {
  if (stack.is_in_gpu_call) return frame_name(diagnosis, stack.frames.front());
  if (stack.communication) return frame_name(diagnosis, stack.frames[*stack.communication]);
  size_t callee = stack.own_frame.value_or(1) - 1;
  const auto is_inlined = [&](size_t frame) {
    return diagnosis.names.locations[stack.frames[frame]].inlined;
  };
  while (callee > 0 && is_inlined(callee) && is_inlined(callee - 1)) --callee;
  return frame_name(diagnosis, stack.frames[callee]);
}

std::string blocked_phrase(const Wait& wait) {
  switch (wait.kind) {
    case WaitKind::unknown: return "blocked";
    case WaitKind::page_fault:
    case WaitKind::unnamed: return "blocked in a " + wait.name;
    default: return fmt::format("blocked in {}()", wait.name);
  }
}

}  // namespace

std::string frame_name(const Diagnosis& diagnosis, uint32_t location) {
  const Function& function = diagnosis.function_at(location);
  if (!function.call.empty()) return std::string(function.call);
  return function.name == "[unknown]" ? "unknown code" : short_function_name(function.name);
}

std::string_view thread_state_name(ThreadState state) {
  constexpr std::string_view names[] = {"running", "preempted", "blocked", "blocked", "stopped"};
  return names[static_cast<size_t>(state)];
}

std::string_view rank_status_name(RankStatus status) {
  constexpr std::string_view names[] = {"failed", "silent", "held", "alive", "ended"};
  return names[static_cast<size_t>(status)];
}

std::string ranks_text(const std::vector<uint32_t>& ranks, const std::string& nodes) {
  constexpr size_t most_node_bytes = 60;
  return fmt::format("Rank{} {} on {}", ranks.size() == 1 ? "" : "s", short_ranges(ranks),
                     nodes.size() <= most_node_bytes ? nodes : "many nodes");
}

std::string own_place(const Diagnosis& diagnosis, const Stack& stack) {
  if (!stack.own_frame) return "";
  const uint32_t location = stack.frames[*stack.own_frame];
  const std::string line = line_text(diagnosis.names, location);
  return frame_name(diagnosis, location) + (line.empty() ? "" : " (" + line + ")");
}

std::string place_phrase(const Diagnosis& diagnosis, const Stack& stack) {
  if (stack.frames.empty()) return "at a place that was not seen";
  if (stack.own_frame == 0) return "in " + own_place(diagnosis, stack);
  return "in " + callee_name(diagnosis, stack) +
         (stack.own_frame ? ", from " + own_place(diagnosis, stack) : "");
}

std::string activity_phrase(const Diagnosis& diagnosis, const ThreadPosition& thread) {
  const Stack& stack = diagnosis.stacks[thread.stack];
  if (thread.state == ThreadState::stopped) return "stopped " + place_phrase(diagnosis, stack);
  if (stack.communication || stack.is_in_gpu_call) return place_phrase(diagnosis, stack);
  if (!stack.wait) return "computing " + place_phrase(diagnosis, stack);
  return fmt::format("{}{}{}", blocked_phrase(stack.wait),
                     thread.object.starts_with('/') ? " on " + thread.object : "",
                     stack.own_frame ? ", from " + own_place(diagnosis, stack) : "");
}

}  // namespace jobwake
