#include "analyzer/diagnose/print/task_groups_formats.hpp"

#include <fmt/format.h>

#include <span>

#include "analyzer/account/wording.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {

std::string task_groups_text(const std::vector<TaskGroup>& groups) {
  constexpr size_t most_shown = 20;
  if (groups.empty()) return "";
  Table table("rLll");
  for (const TaskGroup& group : std::span(groups).first(std::min(groups.size(), most_shown)))
    table.add({count_text(group.indices.size()), fate_text(group.fate), short_ranges(group.indices),
               group.signature});
  const std::string more =
      groups.size() > most_shown
          ? fmt::format("  {} more groups are in --format json.\n", groups.size() - most_shown)
          : "";
  return "\nTasks of the array\n" + table.text() + more;
}

Json task_groups_json(const std::vector<TaskGroup>& groups) {
  Json list = Json::array();
  for (const TaskGroup& group : groups) {
    list.push_back({{"verdict", verdict_name(group.fate.verdict)},
                    {"hidden_failure", group.fate.hides_failure},
                    {"signature", or_null(group.signature)},
                    {"cause_kind", or_null(group.cause_kind)},
                    {"tasks", group.indices}});
  }
  return list;
}

}  // namespace jobwake
