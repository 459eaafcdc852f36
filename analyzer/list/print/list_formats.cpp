#include "analyzer/list/print/list_formats.hpp"

#include "analyzer/account/print/job_json.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/clipped.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/format/table.hpp"

namespace jobwake {

std::string list_text(const std::vector<ListedJob>& jobs) {
  constexpr size_t most_cause_bytes = 80;
  Table table("LlLrrrrLll", "");
  table.add({"JOB", "USER", "STARTED", "ELAPSED", "NODES", "RANKS", "STEPS", "STATE", "NAME",
             "CAUSE OR EFFICIENCY"});
  for (const auto& [job, cause, cause_kind, efficiency] : jobs) {
    table.add({job.job, job.user, local_time_text(job.started_unix_us),
               duration_text(static_cast<double>(job.elapsed_us)), std::to_string(job.node_count),
               std::to_string(job.task_count), std::to_string(job.steps.size()), fate_text(job.fate),
               job.name, efficiency ? percent_text(*efficiency, 0) : clipped(cause, most_cause_bytes)});
  }
  return table.text();
}

std::string list_json(const std::vector<ListedJob>& jobs) {
  Json document{{"schema", json_schema}, {"jobs", Json::array()}};
  for (const ListedJob& listed : jobs) {
    Json& job = document["jobs"].emplace_back(job_json(listed.job));
    job["signature"] = or_null(listed.cause);
    job["cause_kind"] = or_null(listed.cause_kind);
    job["efficiency"] = listed.efficiency ? Json(*listed.efficiency) : Json();
  }
  return json_text(document);
}

}  // namespace jobwake
