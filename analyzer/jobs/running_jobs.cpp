#include "analyzer/jobs/running_jobs.hpp"

#include <csignal>

#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/outline.hpp"
#include "lib/slurm/job_state.hpp"
#include "lib/slurm/query.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

bool launcher_lives(const std::string& job) {
  const pid_t launcher = parse_number<pid_t>(job.substr(job.find('-') + 1)).value_or(0);
  return launcher > 0 && (::kill(launcher, 0) == 0 || errno != ESRCH);
}

RunTrace trace_of(const Run& run) {
  const JobOutline job = outline_of(run);
  const NodeRecording& first = run.files.front();
  RunTrace trace{
      first.owner,     job.cluster, without_component(job.job), first.step.node,
      job.job_id == 0, false,       job.started_unix_us,        job.started_unix_us + job.elapsed_us};
  for (const NodeRecording& file : run.files) {
    trace.unfinished |= file.unfinished();
    trace.written_unix_us = std::max(trace.written_unix_us, file.written_unix_us);
  }
  return trace;
}

RunningJobs::RunningJobs(Duration longest_silence) : longest_silence_(longest_silence) {
  constexpr Duration patience = 20s;
  std::map<std::string, std::string> parameters = slurm_parameters(Clock::now() + patience);
  if (parameters.empty()) return;
  const std::string states_with_nodes =
      state_list({JobState::running, JobState::suspended, JobState::completing, JobState::configuring,
                  JobState::stopped, JobState::signaling, JobState::resizing});
  const SlurmOutput output =
      query_slurm({"squeue", "--noheader", "--all", "--array",
                   "--Format=JobArrayID:|,UserID:|,StartTime:", "--states=" + states_with_nodes},
                  Clock::now() + patience);
  if (!output.text) return;
  cluster_ = parameters["ClusterName"];
  sees_everyones_ = ::getuid() == 0 || parameters["PrivateData"].find("jobs") == std::string::npos;
  for (const Words& row : rows_of(*output.text, 3)) {
    starts_unix_s_[{parse_number<uid_t>(row[1]).value_or(0), without_component(row[0])}] =
        parse_number<uint64_t>(row[2]).value_or(0);
  }
}

bool RunningJobs::includes(const RunTrace& run) const {
  // Between a node's clock and this machine's.
  constexpr uint64_t slack_us = 1'000'000;
  if (run.local && run.first_node == host_name()) return run.unfinished && launcher_lives(run.job);
  if (!cluster_.empty() && run.cluster == cluster_) {
    // A job may be between two steps; a run that ended before the job's start is an earlier one.
    const auto start = starts_unix_s_.find({run.owner, run.job});
    if (start != starts_unix_s_.end())
      return std::max(run.ended_unix_us, run.written_unix_us) + slack_us >= start->second * 1'000'000;
    if (sees_everyones_ || run.owner == ::getuid())
      return run.unfinished && run.started_unix_us + slack_us >= asked_unix_us_;
  }
  return run.unfinished && run.written_unix_us + to_us(longest_silence_) >= asked_unix_us_;
}

}  // namespace jobwake
