#include "analyzer/list/job_filter.hpp"

#include "config/policy.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

bool JobFilter::may_take(const JobOutline& job) const {
  return (names.empty() || matches_any(names, job.name)) && (users.empty() || matches_any(users, job.user)) &&
         (job.started_unix_us + job.elapsed_us) / 1'000'000 >= since_unix_s;
}

std::set<Verdict> verdicts_named(std::string_view word) {
  using enum Verdict;
  const std::string name = lower_case(word);
  if (name == "failed" || name == "f") return {failed, crash, abort};
  constexpr std::pair<Verdict, std::string_view> other_names[] = {
      {completed, "cd"},      {running, "r"},    {crash, "crashed"},   {abort, "aborted"},
      {out_of_memory, "oom"}, {timeout, "to"},   {cancelled, "ca"},    {cancelled, "canceled"},
      {requeued, "rq"},       {preempted, "pr"}, {node_failure, "nf"}, {node_failure, "node_fail"}};
  for (const auto& [verdict, other_name] : other_names) {
    if (name == other_name || name == verdict_name(verdict)) return {verdict};
  }
  fail(
      "--state takes completed, running, failed, crash, abort, out_of_memory, timeout, cancelled, requeued, "
      "preempted or "
      "node_failure, not '{}'",
      word);
}

}  // namespace jobwake
