#include <fmt/format.h>

#include "analyzer/diagnose/words.hpp"
#include "analyzer/nightly/print/night_formats.hpp"
#include "analyzer/nightly/print/night_words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string night_csv(const Night& night) {
  std::string text =
      "section,name,detail,jobs,users,core_hours,mpi_core_hours,idle_core_hours,hung_core_hours,gpu_hours,"
      "idle_gpu_hours\n";
  const auto add = [&](std::string_view section, std::string_view name, std::string_view detail,
                       const JobSet& set, const Usage& usage, bool has_waste = false) {
    text += fmt::format("{},{},{},{},{},{:.6f}", section, csv_cell(name), csv_cell(detail), set.jobs.size(),
                        set.users.size(), usage.cores);
    for (const double hours : {usage.mpi(), usage.idle(), usage.hang(), usage.gpus, usage.idle_gpus})
      text += has_waste ? fmt::format(",{:.6f}", hours) : ",";
    text += '\n';
  };
  add("total", span_text(night.span), "", night.totals.of, night.totals.usage, true);
  for (const Concern& each : night.concerns)
    add("concern", each.summary, trend_name(each.trend), each.of, {each.lost_hours});
  for (const SuspectNode& each : night.suspects) {
    Usage usage;
    for (const JobSummary* job : each.blamed_by.jobs) usage.add(*job);
    add("suspect_node", each.node, first_few(each.symptoms), each.blamed_by, usage);
  }
  for (const FailureGroup& each : night.failures)
    add("failure", each.signature, verdict_name(each.verdict), each.of, {each.core_hours});
  for (const Breakdown& breakdown : night.breakdowns) {
    for (const UsageRow& row : breakdown.rows)
      add(breakdown.by, row.name, row.detail, row.of, row.usage, breakdown.has_waste);
  }
  for (const UsageRow& row : night.census) add("census", row.name, row.detail, row.of, row.usage);
  return text;
}

}  // namespace jobwake
