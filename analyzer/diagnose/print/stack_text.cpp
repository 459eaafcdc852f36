#include "analyzer/diagnose/print/stack_text.hpp"

#include <fmt/format.h>

#include <span>

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// How many of the first frames repeat, and how often.
std::pair<size_t, size_t> repetition_at(std::span<const uint32_t> frames) {
  constexpr size_t longest_cycle = 16;
  for (size_t length = 1; length <= longest_cycle && 3 * length <= frames.size(); ++length) {
    size_t same = length;
    while (same < frames.size() && frames[same] == frames[same - length]) ++same;
    if (same / length >= 3) return {length, same / length};
  }
  return {1, 1};
}

std::span<const uint32_t> without_startup(const Diagnosis& diagnosis, const Stack& stack) {
  const std::span<const uint32_t> frames(stack.frames);
  if (!stack.complete || !stack.own_frame) return frames;
  size_t count = frames.size();
  while (count > *stack.own_frame + 1 &&
         is_startup(diagnosis.function_at(frames[count - 1]), &diagnosis.function_at(frames[count - 2])))
    --count;
  return frames.first(count);
}

}  // namespace

std::string stack_text(const Diagnosis& diagnosis, const Stack& stack) {
  std::span<const uint32_t> frames = without_startup(diagnosis, stack);

  Table table("ll", "    ");
  while (!frames.empty()) {
    const auto [length, times] = repetition_at(frames);
    for (const uint32_t frame : frames.first(length)) {
      const Function& function = diagnosis.function_at(frame);
      const std::string line = line_text(diagnosis.names, frame);
      table.add({short_function_name(function.name) +
                     (diagnosis.names.locations[frame].inlined ? " (inlined)" : ""),
                 line.empty() ? std::string(base_name(function.module)) : line});
    }
    if (times > 1)
      table.add({fmt::format("[the {} above, {} times]", length == 1 ? "frame" : count_of(length, "frame"),
                             count_text(times))});
    frames = frames.subspan(length * times);
  }
  if (!stack.complete) table.add({stack.frames.empty() ? "[no stack was seen]" : "[incomplete]"});
  return table.text();
}

}  // namespace jobwake
