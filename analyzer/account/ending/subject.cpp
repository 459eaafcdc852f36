#include "analyzer/account/ending/subject.hpp"

#include <algorithm>

#include "analyzer/account/ending/family.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

using Stories = std::vector<const StepStory*>;

constexpr uint64_t together_us = 5'000'000;

const StepOutline& step_of(const StepStory& story) { return *story.subject.step; }

uint64_t end_unix_us(const StepStory& story) {
  return step_of(story).started_unix_us + step_of(story).elapsed_us;
}

bool is_open(const StepStory& story) {
  return std::ranges::any_of(story.subject.files, &NodeRecording::unfinished);
}

/// A script that handles the SIGTERM, or holds much memory, outlives the steps that were ended with it.
bool ended_with(const StepStory& step, const StepStory& script) {
  uint64_t elapsed_us = step_of(script).elapsed_us;
  for (const NodeRecording* file : script.subject.files) {
    if (ends_by_sigterm(*file)) elapsed_us = std::min(elapsed_us, file->progress.terminated_us);
    for (const TaskExit& exit : file->exits) elapsed_us = std::min(elapsed_us, file->death_us(exit));
  }
  return end_unix_us(step) + together_us >= step_of(script).started_unix_us + elapsed_us;
}

Weight weight_of(const StepStory& story) {
  if (story.end.first.empty()) return is_failure(story.verdict) ? Weight::stated : Weight::unexplained;
  const RankEnd& first = story.end.first.front();
  if (first.kind == EndKind::crash || first.kind == EndKind::out_of_memory) return Weight::crash;
  if (first.kind == EndKind::signal) return Weight::stated;
  return first.notice ? weight_of(*first.notice) : Weight::unexplained;
}

bool has_failed_with(const StepStory& step, int code) {
  const Ending& ending = step_of(step).ending;
  return ending.is_failure() && (ending.signal != 0 ? ending.signal == code || 128 + ending.signal == code
                                                    : ending.exit_code == code);
}

bool is_of_no_step(const Failure& srun) { return srun.cause_kind == kind_of_refused_step; }

class StoryChooser {
 public:
  StoryChooser(const std::vector<StepStory>& stories, const JobState& state, int exit_code)
      : state_(state), exit_code_(exit_code), sruns_(match_sruns(stories)) {
    for (const StepStory& story : stories) {
      const bool is_script = step_of(story).is_script();
      (is_script ? script_ : last_) = &story;
      if (!is_script && !story.fate().is_untroubled()) troubled_.push_back(&story);
    }
  }

  const StepStory& choose() const {
    const auto open =
        std::find_if(troubled_.rbegin(), troubled_.rend(), [](auto* each) { return is_open(*each); });
    if (open != troubled_.rend()) return **open;
    const StepStory* latest =
        troubled_.empty()
            ? nullptr
            : *std::ranges::max_element(troubled_, {}, [](auto* each) { return end_unix_us(*each); });
    if (script_ && (is_open(*script_) || script_->end.teardown))
      return latest && ended_with(*latest, *script_) ? *latest : *script_;
    if (!script_ && latest && state_.is_imposed() && (latest == last_ || latest->end.teardown))
      return *latest;

    const StepStory* ending = ending_story(latest);
    const Weight least = ending ? std::max(Weight::stated, weight_of(*ending)) : Weight::quoted;
    for (const StepStory* step : troubled_) {
      if (step == ending) break;
      if (is_news(*step, least, !ending)) return *step;
    }
    if (ending) return *ending;
    const bool last_will_do = last_ && (!script_ || (last_->fate().is_untroubled() && !script_->went_on));
    return last_will_do ? *last_ : *script_;
  }

 private:
  const Failure* srun_of(const StepStory& step) const {
    const auto found = sruns_.find(&step);
    return found == sruns_.end() ? nullptr : found->second;
  }

  /// What made the job fail; null if it did not, or if no recording shows why.
  const StepStory* ending_story(const StepStory* latest) const {
    if (state_ == JobState::completed) return nullptr;
    if (!script_) {
      const bool explains =
          latest && (latest == last_ || (state_ == JobState::failed && has_failed_with(*latest, exit_code_)));
      return explains ? latest : nullptr;
    }
    if (script_->went_on || script_->end.first.empty()) return nullptr;
    const RankEnd& end = script_->end.first.front();
    const Failure* witness = end.witness();
    for (const auto& [step, srun] : sruns_) {
      if (srun == witness) return step;
    }
    // The script has no word of its own, or has only that of mpirun.
    const bool is_silent = !end.notice || (end.notice->is_minor && end.notice->role != FailureRole::own);
    const bool passes_on = latest && is_silent && !srun_of(*latest) &&
                           (has_failed_with(*latest, exit_code_) || latest->subject.by_launcher);
    return passes_on && end.kind != EndKind::out_of_memory ? latest : script_;
  }

  /// Whether the user must hear of a step that the job went on after.
  bool is_news(const StepStory& step, Weight least, bool job_ended_well) const {
    const Failure* srun = srun_of(step);
    const Expectation expectation = srun ? srun->started_by.expectation : Expectation::none;
    const bool is_crash = weight_of(step) == Weight::crash;
    if (is_crash ? expectation == Expectation::handled : expectation != Expectation::none) return false;
    const bool is_surely_unexpected =
        (srun && srun->started_by.line != 0) || step.end.teardown || step.lone_ranks > 0;
    return weight_of(step) >= least || (job_ended_well && is_surely_unexpected);
  }

  JobState state_;
  int exit_code_;
  Sruns sruns_;
  const StepStory* script_ = nullptr;
  const StepStory* last_ = nullptr;
  Stories troubled_;
};

}  // namespace

Sruns match_sruns(const std::vector<StepStory>& stories) {
  const auto script =
      std::ranges::find_if(stories, [](const StepStory& each) { return step_of(each).is_script(); });
  if (script == stories.end()) return {};
  Stories failed;
  for (const StepStory& story : stories) {
    if (&story != &*script && step_of(story).ending.is_failure()) failed.push_back(&story);
  }
  const NodeRecording& file = *script->subject.files.front();
  std::vector<const Failure*> notices;
  for (const Failure& notice : file.failures) {
    if (notice.program == "srun") notices.push_back(&notice);
  }
  std::ranges::sort(notices, {}, &Failure::time_us);
  Sruns sruns;
  for (const Failure* srun : notices) {
    // It exits after its step has ended, though on a busy node only after another has too.
    const uint64_t exit_unix_us = file.step.started_unix_us + srun->time_us;
    const auto doubt = [&](const StepStory* step) {
      return std::tuple(elapsed(exit_unix_us, end_unix_us(*step)),
                        !has_failed_with(*step, static_cast<int>(srun->status())),
                        elapsed(end_unix_us(*step), exit_unix_us));
    };
    const auto step = std::ranges::min_element(failed, {}, doubt);
    if (step == failed.end() || is_of_no_step(*srun)) continue;
    sruns[*step] = srun;
    failed.erase(step);
  }
  return sruns;
}

const StepStory& choose_story(const std::vector<StepStory>& stories, const JobState& state, int exit_code) {
  return StoryChooser(stories, state, exit_code).choose();
}

Subject with_mpirun(const StepStory& chosen, const std::vector<StepStory>& stories) {
  const StepStory* script = nullptr;
  const StepStory* daemons = nullptr;
  for (const StepStory& story : stories) {
    if (step_of(story).is_script()) {
      script = &story;
    } else if (story.subject.by_launcher) {
      daemons = &story;
    }
  }
  if (!script || !daemons || (&chosen != script && &chosen != daemons)) return chosen.subject;
  const bool belong_together =
      ended_with(*daemons, *script) || (&chosen == daemons && script->subject.by_launcher);
  const Failure* witness = script->end.first.empty() ? nullptr : script->end.first.front().witness();
  const bool is_scripts_own =
      &chosen == script && witness && witness->is_shell && witness->role == FailureRole::own;
  if (!belong_together || is_scripts_own) return chosen.subject;
  Subject both = daemons->subject;
  both.files.insert(both.files.begin(), script->subject.files.begin(), script->subject.files.end());
  return both;
}

}  // namespace jobwake
