#include "analyzer/account/ending/job_ending.hpp"

#include <algorithm>
#include <csignal>
#include <map>

#include "analyzer/account/ending/slurm_word.hpp"
#include "analyzer/account/ending/subject.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

std::vector<StepStory> stories_of(const JobOutline& job, const Evidence& evidence, bool ended_by_slurm) {
  std::map<std::string, Files> files;
  for (const NodeRecording& file : evidence.run.files) files[file.step.id].push_back(&file);
  std::vector<StepStory> stories;
  stories.reserve(job.steps.size());
  for (const StepOutline& step : job.steps)
    stories.push_back(story_of({&step, files[step.id], step.has_launched_ranks}, evidence, ended_by_slurm));
  return stories;
}

/// As Slurm derives it.
JobState state_by_script(const StepStory& script) {
  const JobState& recorded = script.subject.files.front()->slurm_state;
  if (script.end.teardown) return script.slurm_state;
  if (recorded.is_imposed()) return recorded == JobState::completing ? JobState::cancelled : recorded.code();
  if (script.still_running || script.verdict == Verdict::node_failure) return JobState::unknown;
  if (script.verdict == Verdict::out_of_memory) return JobState::out_of_memory;
  return script.subject.step->ending.is_failure() ? JobState::failed : JobState::completed;
}

/// Exit statuses alone would make a failure of a cancelled job, and of a step whose failure was expected.
void conform(Ending& ending, Verdict verdict, const StepStory& story) {
  if (verdict == Verdict::completed) {
    ending = {};
  } else if (story.end.teardown && verdict == story.verdict) {
    if (ending.state != Ending::State::killed) ending = {Ending::State::killed, 0, story.end.teardown_signal};
  } else if (verdict == Verdict::running) {
    ending = {Ending::State::unfinished};
  } else if (ending.state == Ending::State::completed) {
    const bool by_exit = verdict == Verdict::failed || verdict == Verdict::crash || verdict == Verdict::abort;
    ending = by_exit ? Ending{Ending::State::failed, 1} : Ending{Ending::State::killed};
  }
}

JobEnding of_unprofiled(const SlurmAccount& account) {
  JobEnding ending;
  ending.job = {.job = account.job,
                .job_id = account.job_id,
                .name = account.name,
                .user = user_name(account.user),
                .started_unix_us = account.started_unix_s * 1'000'000,
                .fate = {verdict_of(account)}};
  ending.state = account.state;
  ending.by_slurm_alone = true;
  return ending;
}

void decide_fate(JobEnding& ending, const StepStory& story, const Evidence& evidence) {
  Fate& fate = ending.job.fate;
  fate = story.fate();
  const bool is_between_steps =
      evidence.account && ending.state.is_active() && fate.verdict == Verdict::completed;
  const bool has_script = std::ranges::any_of(ending.job.steps, &StepOutline::is_script);
  fate.verdict = is_between_steps ? Verdict::running : verdict_of_job(ending.state, fate.verdict, has_script);
  const bool has_ended_otherwise = fate.verdict != story.verdict && story.verdict != Verdict::completed;
  fate.hides_failure |= has_ended_otherwise && !is_failure(fate.verdict) && story.verdict != Verdict::running;
  ending.by_slurm_alone = story.verdict == Verdict::completed && fate.verdict != Verdict::completed;
  if (ending.by_slurm_alone && evidence.account && evidence.account->state == JobState::failed) {
    fate.verdict = verdict_of(*evidence.account);
    const int signal = evidence.account->signal;
    ending.job.ending = {signal != 0 ? Ending::State::killed : Ending::State::failed,
                         evidence.account->exit_code, signal};
  }
  conform(ending.job.ending, fate.verdict, story);
}

}  // namespace

JobEnding decide_ending(const Evidence& evidence) {
  if (evidence.run.files.empty()) return of_unprofiled(evidence.account.value());
  JobEnding ending;
  JobOutline& job = ending.job;
  job = outline_of(evidence.run);
  job.earlier_runs_us = evidence.earlier_runs_us;
  const bool ended_by_slurm = was_ended_by_slurm(evidence);
  const std::vector<StepStory> stories = stories_of(job, evidence, ended_by_slurm);

  int exit_code = 0;
  if (evidence.whole_job && evidence.account) {
    ending.state = evidence.account->state;
    exit_code = evidence.account->signal != 0 ? evidence.account->signal : evidence.account->exit_code;
  }
  for (const StepStory& story : stories) {
    if (story.subject.step->id != "batch" || !evidence.whole_job) continue;
    exit_code = story.subject.step->ending.exit_code;
    const JobState own = state_by_script(story);
    const bool is_final = own != JobState::unknown && own != JobState::running;
    if (is_final && (ending.state == JobState::unknown || ending.state.is_active_or_completing()))
      ending.state = own;
  }

  const StepStory& chosen = choose_story(stories, ending.state, exit_code);
  ending.srun = match_sruns(stories)[&chosen];
  const Subject subject = with_mpirun(chosen, stories);
  const StepStory& story = ending.story.emplace(
      subject.files == chosen.subject.files ? chosen : story_of(subject, evidence, ended_by_slurm));
  for (size_t i = 0; i < stories.size(); ++i) {
    const StepStory& own = stories[i].subject.step == subject.step ? story : stories[i];
    job.steps[i].fate = own.fate();
    if (own.end.teardown) conform(job.steps[i].ending, own.verdict, own);
  }
  decide_fate(ending, story, evidence);
  return ending;
}

}  // namespace jobwake
