#include "spank_plugin/collector/probes/costs/thread_probe.hpp"

#include <fmt/format.h>

#include <set>

#include "lib/frames/thread_makers.hpp"

namespace jobwake {
namespace {

std::string thread_variables_in(std::string_view variables) {
  std::set<std::string_view> names;
  for (const ThreadMaker& maker : thread_makers) names.insert(maker.variables.begin(), maker.variables.end());
  names.erase("");
  std::string lines;
  for (const std::string_view name : names) {
    // OpenMP takes a list, with a number for each level.
    const std::string_view value = field_text(variables, fmt::format("{}=", name));
    if (const auto count = parse_number<uint32_t>(value.substr(0, value.find(','))))
      lines += fmt::format("{}={}\n", name, *count);
  }
  return lines;
}

}  // namespace

void ThreadProbe::on_look(const LiveThread& thread, const LookedAt& /*found*/) {
  const LiveProcess& process = *thread.process;
  if (process.thread_count < 2 || recorder_.process(process.id).thread_variables) return;
  recorder_.change_process(process.id).thread_variables = thread_variables_in(read_variables(process.pid));
}

}  // namespace jobwake
