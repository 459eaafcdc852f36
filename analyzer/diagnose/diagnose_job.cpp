#include "analyzer/diagnose/diagnose_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/ending/inquiry.hpp"
#include "analyzer/diagnose/task_groups.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/lookup.hpp"
#include "analyzer/jobs/running_jobs.hpp"
#include "analyzer/live/on_nodes.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Replaces each running node's checkpoint, and adds the steps that have none yet.
void take_answers(const NodeAnswers& answers, uid_t owner, Evidence& evidence) {
  std::vector<NodeRecording>& files = evidence.run.files;
  std::map<std::pair<std::string, std::string>, size_t> places;
  for (size_t i = 0; i < files.size(); ++i) places[{step_name(files[i].step), files[i].step.node}] = i;
  for (const auto& [node, recordings] : answers.recordings) {
    for (const std::string& bytes : recordings) {
      if (bytes.empty()) continue;
      try {
        NodeRecording fresh = fresh_node_recording(bytes, node, owner);
        const auto [place, is_new] =
            places.try_emplace({step_name(fresh.step), fresh.step.node}, files.size());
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
             Duration patience, Evidence& evidence) {
  if (owner != ::geteuid() && ::geteuid() != 0) {
    evidence.notes.emplace_back("only the job's owner and root can get fresh stacks");
    return;
  }
  const NodeAnswers answers = ask_nodes(job, job_id, owner, nodes, patience);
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
  if (!evidence.over)
    refresh(job, 0, file ? file->owner : ::geteuid(), {host_name()}, usual_patience_for_a_node, evidence);
}

/// The job itself, unless it is heterogeneous.
std::vector<SlurmAccount> components_of(const SlurmAccount& account) {
  const std::string leader = without_component(account.job);
  if (leader == account.job) return {account};
  return ask_squeue({leader}, Clock::now() + 20s).accounts;
}

/// `by_id`: the user has named the id, and no particular run of it.
void add_slurms_state(const std::string& job, bool by_id, Duration patience, Evidence& evidence) {
  const Inquiry inquiry({job});
  if (!evidence.run.files.empty()) inquiry.add_to(evidence);
  if (!evidence.account) {
    const std::optional<SlurmAccount> latest = inquiry.latest_of(job);
    const bool is_newer_run = latest && !evidence.run.files.empty() && by_id &&
                              latest->user == evidence.run.files.front().owner &&
                              latest->state == JobState::running;
    if (is_newer_run) {
      evidence.notes.push_back(
          fmt::format("an earlier run of job {} is recorded too; choose it with --run N", job));
      evidence.earlier_runs_us.clear();
      evidence.run = {};
    }
    if (!latest || !evidence.run.files.empty()) return;
    evidence.account = latest;
    evidence.over = !latest->state.is_active_or_completing();
  }
  const SlurmAccount account = evidence.account.value();
  if (account.state == JobState::suspended) evidence.notes.emplace_back("the job is suspended");
  for (const SlurmAccount& each : components_of(account)) {
    if (each.state == JobState::running)
      refresh(each.job, each.job_id, each.user, expand_node_list(each.node_list), patience, evidence);
  }
}

/// Of the job, or of the task that stands for an array. Throws `NoRecording`.
Evidence recorded_evidence(const JobRequest& request, Duration hang_time, std::vector<TaskGroup>& groups) {
  const FoundJob found = find_job(request);
  std::vector<Evidence> all = evidence_of(found);
  if (all.size() > 1) {
    std::vector<Evidence> asked = all;
    inquire_where_needed(asked);
    groups = group_tasks(asked, hang_time);
  }
  Evidence evidence = std::move(all[groups.empty() ? 0 : task_to_show(all, groups)]);
  evidence.notes = found.notes();
  return evidence;
}

Diagnosis diagnose_with(Duration patience, const JobRequest& request) {
  const std::chrono::seconds hang_time(request.choice.settings().hang_seconds);
  const JobQuery& query = request.query;
  const std::optional<JobName> name = parse_job_name(query.job);
  std::string job = name ? name->job : "";
  std::vector<TaskGroup> groups;
  Evidence evidence;
  std::exception_ptr not_found;
  try {
    // With all its steps, since the one that is asked for may be known only to its nodes so far.
    evidence = recorded_evidence(
        {request.choice, {name && name->indices.empty() ? name->job : query.job, query.run}}, hang_time,
        groups);
    job = evidence.run.files.front().step.job;
  } catch (const NoRecording&) {
    not_found = std::current_exception();
  }
  evidence.whole_job = !name || name->step.empty();

  add_present_state(job, name && name->job == job && !query.run, patience, evidence);
  if (name && name->job != without_component(name->job))
    std::erase_if(evidence.run.files, [&](const NodeRecording& file) { return file.step.job != name->job; });
  if (evidence.run.files.empty() && !evidence.account) std::rethrow_exception(not_found);
  if (!evidence.whole_job && !evidence.run.files.empty()) {
    keep_step(evidence.run, name.value());
    evidence.earlier_runs_us.clear();
  }
  Diagnosis diagnosis = diagnose(evidence, {.hang_time = hang_time, .names_output = true});
  diagnosis.task_groups = std::move(groups);
  return diagnosis;
}

}  // namespace

void add_present_state(const std::string& job, bool by_id, Duration patience, Evidence& evidence) {
  // A recording can claim any name.
  if (!parse_job_name(job)) return;
  if (!job.starts_with("run-")) {
    add_slurms_state(job, by_id, patience, evidence);
  } else if (!evidence.over) {
    add_local_state(job, evidence);
  }
}

Diagnosis diagnose_job(const JobRequest& request) {
  Diagnosis diagnosis = diagnose_with(usual_patience_for_a_node, request);
  // A node that writes a large file can be slow to answer, and is just the one that the others wait for.
  const bool rests_on_silence = diagnosis.still_running && diagnosis.verdict == Verdict::node_failure;
  if (rests_on_silence) diagnosis = diagnose_with(patience_before_blaming_a_node, request);
  return diagnosis;
}

}  // namespace jobwake
