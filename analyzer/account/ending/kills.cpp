#include "analyzer/account/ending/kills.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

/// Within this, an end cannot have followed from one whose exit was held back.
constexpr int64_t same_wave_us = exit_head_start_us / 2;

/// Slurm kills a suspended job without a line in the log.
bool was_ended_unlogged(const NodeRecording& file) {
  return file.slurm_state.is_imposed() && std::ranges::none_of(file.exits, [](const TaskExit& exit) {
           return JobState::named(exit.slurm_state).is_imposed();
         });
}

/// However long the task of `end` then took to die. A much older line is of a signal that the step outlived.
bool was_logged_with(const RankEnd& kill, const RankEnd& end, const CommonClock& clock) {
  if (end.exit->slurm_state_age_us == 0) return false;
  const int64_t logged_us = clock.common(*end.file, elapsed(end.exit->slurm_state_age_us, end.exit->time_us));
  return logged_us > kill.common_us - teardown_spread_us && logged_us < kill.common_us + same_wave_us;
}

/// What slurmstepd had logged when the first tasks died. Only the step's first node has that.
JobState logged_state(const RankEnd& kill, std::span<const RankEnd> ends, const CommonClock& clock) {
  for (const RankEnd& end : ends) {
    if (!end.exit || !end.is_kill()) continue;
    if (was_ended_unlogged(*end.file)) return end.file->slurm_state;
    const JobState state = JobState::named(end.exit->slurm_state);
    const bool is_script = end.file->step.id == "batch";
    if (state == JobState::running && is_script) return state;
    if (state != JobState::unknown && end.common_us < kill.common_us + same_wave_us) return state;
    if (was_logged_with(kill, end, clock)) return state;
  }
  return JobState::unknown;
}

/// The tasks that ended with a kill, and those that outlived it.
struct Aftermath {
  size_t along = 0;
  size_t later = 0;
  bool has_survivor_on_its_node = false;
};

Aftermath aftermath_of(const RankEnd& kill, int64_t spread_us, const Files& files, const CommonClock& clock) {
  Aftermath aftermath;
  for (const NodeRecording* file : files) {
    const size_t later_before = aftermath.later;
    if (file->unfinished() && clock.common(*file, last_time_us(*file)) > kill.common_us + spread_us)
      aftermath.later += file->task_count - std::min(file->task_count, file->exits.size());
    for (const TaskExit& exit : file->exits) {
      const int64_t after_us = clock.common(*file, file->death_us(exit)) - kill.common_us;
      if (after_us >= 0) ++(after_us > spread_us ? aftermath.later : aftermath.along);
    }
    aftermath.has_survivor_on_its_node |= file == kill.file && aftermath.later > later_before;
  }
  return aftermath;
}

bool got_sigterm_with(const RankEnd& kill, const Files& files, const CommonClock& clock) {
  return std::ranges::any_of(files, [&](const NodeRecording* file) {
    const uint64_t terminated_us = file->progress.terminated_us;
    return terminated_us != 0 && clock.common(*file, terminated_us) < kill.common_us + teardown_spread_us;
  });
}

/// srun -K and MPI end the others only once Slurm has learned of the first.
bool is_alone_in_its_head_start(const RankEnd& kill, const Files& files, const CommonClock& clock) {
  const Aftermath aftermath = aftermath_of(kill, same_wave_us, files, clock);
  return kill.exit && kill.exit->held_back && aftermath.along == 1 && aftermath.later > 0;
}

}  // namespace

Killer killer_of(const RankEnd& kill, std::span<const RankEnd> ends, const Files& files,
                 const CommonClock& clock, bool ended_by_slurm) {
  const JobState logged = logged_state(kill, ends, clock);
  if (logged == JobState::running && (kill.code == SIGKILL || kill.code == SIGTERM)) return Killer::another;
  // Ranks that ignore a SIGTERM outlive it too.
  if (kill.code != SIGKILL || logged.is_imposed()) return Killer::slurm;
  if (kill.file->step.job_id == 0) return Killer::another;

  const bool was_outlived_by_its_script = kill.exit && WIFEXITED(kill.exit->wait_status);
  const bool stands_out =
      is_alone_in_its_head_start(kill, files, clock) ||
      (was_outlived_by_its_script && aftermath_of(kill, same_wave_us, files, clock).along == 1);
  const Aftermath aftermath = aftermath_of(kill, teardown_spread_us, files, clock);
  const bool most_lived_on = aftermath.later >= aftermath.along && aftermath.later > 0;
  if (!(stands_out && !ended_by_slurm) && (!most_lived_on || got_sigterm_with(kill, files, clock)))
    return Killer::slurm;

  const auto may_be_of_teardown = [](const RankEnd& end) {
    return (end.is_kill() && end.code == SIGKILL) || end.kind == EndKind::mpi_error;
  };
  const bool is_sure = was_outlived_by_its_script ||
                       aftermath_of(kill, same_wave_us, files, clock).has_survivor_on_its_node ||
                       std::ranges::any_of(files, &NodeRecording::unfinished) ||
                       !std::ranges::all_of(ends, may_be_of_teardown);
  return is_sure ? Killer::another : Killer::probably_another;
}

}  // namespace jobwake
