#include "analyzer/account/ending/step_story.hpp"

#include <algorithm>
#include <csignal>

#include "analyzer/account/ending/singletons.hpp"
#include "analyzer/account/ending/slurm_word.hpp"

namespace jobwake {
namespace {

Verdict verdict_of(EndKind kind) {
  switch (kind) {
    case EndKind::out_of_memory: return Verdict::out_of_memory;
    case EndKind::crash: return Verdict::crash;
    case EndKind::mpi_abort:
    case EndKind::mpi_error: return Verdict::abort;
    default: return Verdict::failed;
  }
}

bool all_exited_well(const Files& files) {
  return std::ranges::all_of(files, [](const NodeRecording* file) {
    return !file->unfinished() && !has_unreported_failure(*file) &&
           std::ranges::all_of(file->exits, [](const TaskExit& exit) { return exit.wait_status == 0; });
  });
}

size_t count_lone_ranks(const Files& files) {
  std::vector<Singleton> all;
  for (const NodeRecording* file : files) std::ranges::copy(file->singletons, std::back_inserter(all));
  return count_repeating(all);
}

/// Without Slurm's word, a step that was killed or has lost a peer on some nodes is over on all.
bool is_over(const StepStory& story, const Evidence& evidence) {
  const auto has_lost_peer = [](const NodeRecording* file) {
    return !file->unfinished() && !file->failures.empty() && file->failures.front().inside_mpi;
  };
  const bool killed = story.end.teardown || std::ranges::any_of(story.subject.files, has_lost_peer);
  const bool may_still_write = evidence.account && evidence.account->state.is_active_or_completing();
  return evidence.over || (killed && !may_still_write);
}

void find_silent_nodes(StepStory& story, const Evidence& evidence) {
  const Files& files = story.subject.files;
  const bool over = is_over(story, evidence);
  std::set<std::string> recorded;
  for (const NodeRecording* file : files) {
    recorded.insert(file->step.node);
    if (file->unfinished() && (over || evidence.silent_nodes.contains(file->step.node)))
      story.silent_nodes.insert(file->step.node);
  }
  story.still_running =
      std::ranges::any_of(files, &NodeRecording::unfinished) && !over && !story.end.teardown;
  const bool has_lost_node = (evidence.account && evidence.account->state == JobState::node_fail) ||
                             files.front()->slurm_state == JobState::node_fail;
  for (const std::string& node : story.subject.step->nodes()) {
    if (recorded.contains(node)) continue;
    story.unrecorded_nodes.push_back(node);
    if (has_lost_node || evidence.silent_nodes.contains(node)) story.silent_nodes.insert(node);
  }
}

/// Its peers fail in MPI or are killed, so only a failure of the program's own goes before it.
bool is_node_failure(const StepStory& story) {
  if (story.silent_nodes.empty() || story.still_running) return false;
  if (story.end.first.empty()) return true;
  const RankEnd& first = story.end.first.front();
  if (first.kind == EndKind::out_of_memory || first.kind == EndKind::crash) return false;
  const bool chose_to_end = first.notice && !first.has_lost_peer() &&
                            (first.kind == EndKind::mpi_abort || first.kind == EndKind::exit);
  return !chose_to_end || story.slurm_state == JobState::node_fail;
}

/// A signal that only warns a job leaves it to end as it likes.
void forgive_failures(StepStory& story) {
  StepEnd& end = story.end;
  const Files& files = story.subject.files;
  if (end.teardown && story.slurm_state != JobState::running) return;
  const bool has_failed_in_mpi = !end.first.empty() && end.first.front().notice &&
                                 end.first.front().notice->peers_depend &&
                                 end.first.front().kind != EndKind::early_exit;
  if (!has_failed_in_mpi) {
    end = {};
    if (const std::optional<RankEnd> hidden = first_hidden_end(files, story.clock)) end.first = {*hidden};
  }
  story.slurm_state = {};
  story.went_on = !end.first.empty();
}

}  // namespace

StepStory story_of(const Subject& subject, const Evidence& evidence, bool ended_by_slurm) {
  StepStory story{subject, CommonClock(subject.files)};
  StepEnd& end = story.end;
  end = find_step_end(subject.files, story.clock, ended_by_slurm);
  story.lone_ranks = count_lone_ranks(subject.files);
  find_silent_nodes(story, evidence);
  if (end.teardown || !story.silent_nodes.empty())
    story.slurm_state = state_at_teardown(subject.files, evidence.account);
  if (all_exited_well(subject.files)) forgive_failures(story);

  if (is_node_failure(story)) {
    end.first.clear();
    story.verdict = Verdict::node_failure;
  } else if (!end.first.empty()) {
    story.verdict = verdict_of(end.first.front().kind);
  } else if (end.teardown) {
    story.verdict = verdict_of_teardown(story.slurm_state);
  } else if (story.still_running) {
    story.verdict = Verdict::running;
  }
  return story;
}

}  // namespace jobwake
