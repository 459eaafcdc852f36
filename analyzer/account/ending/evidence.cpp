#include "analyzer/account/ending/evidence.hpp"

#include "analyzer/jobs/outline.hpp"

namespace jobwake {

std::vector<Evidence> evidence_of(const FoundJob& job) {
  std::vector<Evidence> all;
  all.reserve(job.array_tasks.size());
  for (const Run& task : job.array_tasks) all.push_back({.run = task, .whole_job = job.whole_job});
  if (!all.empty()) return all;
  all.push_back({.run = job.run, .over = !job.is_latest, .whole_job = job.whole_job});
  for (const Run& run : job.requeued_runs) all.back().earlier_runs_us.push_back(outline_of(run).elapsed_us);
  return all;
}

}  // namespace jobwake
