// Hot code that was compiled without optimization.

#include <fmt/format.h>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::optional<Observation> unoptimized_build(const StepView& step) {
  const Profile& profile = step.profile;
  const auto unit_of = [&](const CallNode& node) {
    return profile.names.locations[node.location].unoptimized_unit;
  };
  const auto is_unoptimized = [&](const CallNode& node) {
    return node.activity == Activity::compute && unit_of(node) != 0 &&
           profile.function_at(node.location).maker == Maker::user;
  };
  const Times nodes_us = step.node_times(step.all(), is_unoptimized);
  const double time_us = sum_of(nodes_us) * static_cast<double>(step.ranks.size());
  if (!reaches(time_us, step.time_us, step.thresholds.unoptimized_percent)) return std::nullopt;

  Times units_us;
  for (const auto& [id, node_us] : nodes_us) units_us[unit_of(profile.nodes[id])] += node_us;
  const uint32_t unit = heaviest_of(units_us);
  Times lines_us;
  for (const auto& [id, node_us] : nodes_us) {
    const CallNode& node = profile.nodes[id];
    if (unit_of(node) == unit) lines_us[program_line_at(profile, node, node.location)] += node_us;
  }
  const uint32_t line = heaviest_of(lines_us);
  const std::string_view file = base_name(profile.names.files[unit]);
  return Observation{
      .summary =
          fmt::format("Built without optimization: {} of the time goes to the code of {}{}, longest in {}.",
                      share_text(time_us, step.time_us), file,
                      units_us.size() == 1 ? "" : " and " + count_of(units_us.size() - 1, "more file"),
                      step.words_at(line)),
      .next_step = "Compile with -O2 -g, which is CMake's build type RelWithDebInfo.",
      .evidence = fmt::format("The flags that the compiler has recorded for {} have -O0, or no -O. Such code "
                              "mostly takes twice as long or more, so half of its time is at stake.",
                              profile.names.files[unit]),
      .location = line,
      .stake_us = time_us / 2};
}

}  // namespace jobwake
