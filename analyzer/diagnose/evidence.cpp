#include "analyzer/diagnose/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnose/slurm_word.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/lookup.hpp"
#include "analyzer/jobs/running_jobs.hpp"
#include "analyzer/live/on_nodes.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr Duration patience_for_slurm = 3s;

SlurmAnswer ask_slurm(const std::string& job) {
  SlurmAnswer answer = ask_squeue(job, Clock::now() + patience_for_slurm);
  if (answer.account && answer.account->state.is_active()) return answer;
  const std::optional<SlurmAccount> booked = ask_sacct(job, Clock::now() + patience_for_slurm);
  if (!booked) return answer;
  // The accounting has the steps' states too, but may be behind.
  if (!answer.account || (answer.account->state == JobState::completing && !booked->state.is_active()))
    answer.account = booked;
  answer.account->step_states = booked->step_states;
  return answer;
}

std::string note_on_array(const std::vector<Run>& tasks) {
  std::vector<uint32_t> failed;
  for (const Run& run : tasks) {
    const JobOutline task = outline_of(run);
    if (task.ending.is_failure()) failed.push_back(array_index(task.job));
  }
  return fmt::format("this is one of {} tasks of an array; {}", tasks.size(),
                     failed.empty() ? "none has failed" : "these have failed: " + format_ranges(failed));
}

/// Replaces each running node's checkpoint, and adds the steps that have none yet.
void take_answers(const NodeAnswers& answers, uid_t owner, Evidence& evidence) {
  std::vector<NodeRecording>& files = evidence.run.files;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (size_t i = 0; i < files.size(); ++i) places[{files[i].step.id, files[i].step.node}] = i;
  for (const auto& [node, recordings] : answers.recordings) {
    for (const std::string& bytes : recordings) {
      if (bytes.empty()) continue;
      try {
        NodeRecording fresh = fresh_node_recording(bytes, node, owner);
        const auto [place, is_new] = places.try_emplace({fresh.step.id, fresh.step.node}, files.size());
        if (is_new) {
          files.push_back(std::move(fresh));
        } else if (NodeRecording& stored = files[place->second]; stored.unfinished()) {
          fresh.path = stored.path;
          stored = std::move(fresh);
        }
      } catch (const std::runtime_error& error) {
        evidence.notes.emplace_back(error.what());
      }
    }
  }
  std::ranges::stable_sort(files, [](const NodeRecording& a, const NodeRecording& b) {
    return a.step.started_unix_us < b.step.started_unix_us;
  });
}

void refresh(const std::string& job, uint32_t job_id, uid_t owner, const std::vector<std::string>& nodes,
             Evidence& evidence) {
  if (owner != ::geteuid() && ::geteuid() != 0) {
    evidence.notes.emplace_back("only the job's owner and root can get fresh stacks");
    return;
  }
  const NodeAnswers answers = ask_nodes(job, job_id, owner, nodes);
  if (!answers.refusal.empty()) {
    evidence.notes.push_back("no fresh stacks: " + answers.refusal);
    return;
  }
  take_answers(answers, owner, evidence);
  evidence.has_no_collector = std::ranges::all_of(nodes, [&](const std::string& node) {
    const auto answer = answers.recordings.find(node);
    return answer != answers.recordings.end() && answer->second.empty();
  });
  for (const std::string& node : nodes) {
    if (job_id != 0 && !answers.recordings.contains(node)) evidence.silent_nodes.insert(node);
  }
}

void add_local_state(const std::string& job, Evidence& evidence) {
  const NodeRecording* file = evidence.run.files.empty() ? nullptr : &evidence.run.files.front();
  if (file && (!file->unfinished() || file->step.node != host_name())) return;
  evidence.over = !launcher_lives(job);
  if (!evidence.over) refresh(job, 0, file ? file->owner : ::geteuid(), {host_name()}, evidence);
}

/// `by_id`: the user has named the id, and no particular run of it.
void add_slurms_state(const std::string& job, bool by_id, Evidence& evidence) {
  const SlurmAnswer answer = ask_slurm(job);
  const std::optional<SlurmAccount>& account = answer.account;
  evidence.over = answer.unknown_job || account;
  if (!account) return;
  if (!evidence.run.files.empty() && !is_account_of(*account, evidence.run)) {
    const bool is_newer_run =
        account->user == evidence.run.files.front().owner && account->state == JobState::running;
    if (!by_id || !is_newer_run) return;
    evidence.notes.push_back(
        fmt::format("an earlier run of job {} is recorded too; choose it with --run N", job));
    evidence.run = {};
  }
  evidence.account = account;
  evidence.over = !account->state.is_active_or_completing();
  if (account->state == JobState::suspended) evidence.notes.emplace_back("the job is suspended");
  if (account->state == JobState::running)
    refresh(job, account->job_id, account->user, expand_node_list(account->node_list), evidence);
}

/// Its run has no files if the job left no recording; then it has an account.
Evidence gather_evidence(const JobRequest& request) {
  const JobQuery& query = request.query;
  const std::optional<JobName> name = parse_job_name(query.job);
  Evidence evidence{.whole_job = !name || name->step.empty()};
  std::exception_ptr not_found;
  std::string job = name ? name->job : "";
  bool is_latest = true;
  try {
    FoundJob found = find_job({request.choice, {name ? name->job : query.job, query.run}});
    evidence.notes = found.notes();
    if (!found.array_tasks.empty()) evidence.notes.push_back(note_on_array(found.array_tasks));
    is_latest = found.is_latest;
    evidence.run = std::move(found.run);
    job = evidence.run.files.front().step.job;
  } catch (const NoRecording&) {
    not_found = std::current_exception();
  }

  evidence.over = !is_latest;
  // A recording can claim any name.
  if (is_latest && parse_job_name(job)) {
    if (job.starts_with("run-")) {
      add_local_state(job, evidence);
    } else {
      add_slurms_state(job, name && name->job == job && !query.run, evidence);
    }
  }
  if (evidence.run.files.empty() && !evidence.account) std::rethrow_exception(not_found);
  if (!evidence.whole_job && !evidence.run.files.empty()) keep_step(evidence.run, *name);
  return evidence;
}

}  // namespace

Diagnosis diagnose_job(const JobRequest& request) {
  const std::chrono::seconds hang_time(request.choice.settings().hang_seconds);
  return diagnose(gather_evidence(request), hang_time);
}

}  // namespace jobwake
