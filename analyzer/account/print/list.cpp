#include "analyzer/account/print/list.hpp"

#include "analyzer/account/print/job_json.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "analyzer/format/table.hpp"

namespace jobwake {

std::string list_text(const std::vector<JobOutline>& jobs) {
  Table table("LlLrrrrLl", "");
  table.add({"JOB", "USER", "STARTED", "ELAPSED", "NODES", "RANKS", "STEPS", "STATE", "NAME"});
  for (const JobOutline& job : jobs) {
    table.add({job.job, job.user, local_time_text(job.started_unix_us),
               duration_text(static_cast<double>(job.elapsed_us)), std::to_string(job.node_count),
               std::to_string(job.task_count), std::to_string(job.steps.size()), fate_text(job.fate),
               job.name});
  }
  return table.text();
}

std::string list_json(const std::vector<JobOutline>& jobs) {
  Json document{{"schema", json_schema}, {"jobs", Json::array()}};
  for (const JobOutline& job : jobs) document["jobs"].push_back(job_json(job));
  return json_text(document);
}

}  // namespace jobwake
