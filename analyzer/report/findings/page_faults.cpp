// A program that takes the same memory from the kernel again and again.

#include <fmt/format.h>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {

std::optional<Observation> page_faults(const StepView& step) {
  const Profile& profile = step.profile;
  Times spots_us = step.costs().fault_us;
  std::erase_if(spots_us, [&](const auto& each) {
    return profile.nodes[profile.spots[each.first].node].activity != Activity::compute;
  });
  const double fault_us = sum_of(spots_us);
  const uint32_t line = heaviest_of(by_program_line(profile, spots_us));
  if (!reaches(fault_us, step.time_us, step.thresholds.page_fault_percent) || line == no_location ||
      wait_for_memory_us(step) > 0)
    return std::nullopt;
  const bool is_python = profile.function_at(line).interpreted;
  return Observation{
      .summary = fmt::format("Page faults: {} of the time goes to the kernel giving fresh pages to {}.",
                             share_text(fault_us, step.time_us), step.words_at(line)),
      .next_step = fmt::format("Allocate the memory of {} once and use it again{}. If it comes from malloc, "
                               "export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=-1 does that too.",
                               step.words_at(line), is_python ? ", as with numpy's out=" : ""),
      .evidence = fmt::format(
          "A rank took about {} without growing by them, so it gives memory back and takes it again.",
          count_of(step.costs().faults / step.ranks.size(), "fault")),
      .location = line,
      .stake_us = fault_us};
}

}  // namespace jobwake
