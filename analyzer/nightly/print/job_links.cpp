#include "analyzer/nightly/print/job_links.hpp"

#include "analyzer/format/amounts.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// An id can be used again, and by another user. It has only digits, letters, and the signs _ + and -.
std::string page_name_of(const JobSummary& job) {
  return fmt::format("job-{}-{}-{}.html", job.run.job, job.run.owner, job.run.started_unix_us / 1'000'000);
}

}  // namespace

JobLinks::JobLinks(const Night& night) : is_in_site_(true) {
  for (const JobSummary& job : night.jobs) by_id_[job.run.job] = &job;
}

Html JobLinks::id_of(const JobSummary& job) {
  if (!is_in_site_ || !job.folder || !parse_job_name(job.run.job) ||
      job.run.job.find_first_of("/;") != std::string::npos)
    return html("{}", job.run.job);
  const std::string name = page_name_of(job);
  named_[name] = &job;
  return html(R"(<a class="job" href="{}">{}</a>)", name, job.run.job);
}

Html JobLinks::ids_of(const JobSet& set) {
  constexpr size_t most_named = 5;
  const std::vector<const JobSummary*> jobs = set.costliest_first();
  Html ids;
  for (size_t i = 0; i < std::min(jobs.size(), most_named); ++i)
    ids += html("{}{}", i == 0 ? "" : ", ", id_of(*jobs[i]));
  if (jobs.size() > most_named) ids += html(" and {} more", count_text(jobs.size() - most_named));
  return ids;
}

Html JobLinks::with_links(std::string_view sentence) {
  Html linked;
  bool is_among_ids = false;
  while (!sentence.empty()) {
    const std::string_view word = sentence.substr(0, sentence.find(' '));
    const std::string_view id = word.substr(0, word.find_first_of(",:."));
    const auto job = is_among_ids ? by_id_.find(id) : by_id_.end();
    linked +=
        job == by_id_.end() ? html("{}", word) : html("{}{}", id_of(*job->second), word.substr(id.size()));
    is_among_ids = word == "job" || word == "jobs" || (is_among_ids && word.ends_with(','));
    sentence.remove_prefix(std::min(sentence.size(), word.size() + 1));
    if (!sentence.empty()) linked += html(" ");
  }
  return linked;
}

}  // namespace jobwake
