#include "analyzer/account/ending/step_end.hpp"

#include <algorithm>
#include <csignal>

#include "analyzer/account/ending/kills.hpp"
#include "lib/recording/failure_records.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

/// Slurm learns of a death after the other ranks have.
constexpr int64_t exit_status_lag_us = 1'000'000;
/// Shorter than a notice's head start.
constexpr int64_t kill_lag_us = 80'000;

/// Of ends that may have come at the same time, the one that stands first here is taken for the first.
enum class Precedence {
  out_of_memory,
  crash,
  mpi_abort,
  noticed_exit,
  other_signal,
  slurms_signal,  ///< A SIGTERM or the like, in a job that Slurm is known to have ended.
  exit_status,
  teardown,
  lost_peer  ///< An MPI error or a broken pipe.
};

class EndOrder {
 public:
  EndOrder(const CommonClock& clock, bool ended_by_slurm) : clock_(clock), ended_by_slurm_(ended_by_slurm) {}

  Precedence precedence(const RankEnd& rank_end) const {
    if (rank_end.has_lost_peer()) return Precedence::lost_peer;
    if (rank_end.is_kill())
      return rank_end.code != SIGKILL && ended_by_slurm_ ? Precedence::slurms_signal : Precedence::teardown;
    switch (rank_end.kind) {
      case EndKind::out_of_memory: return Precedence::out_of_memory;
      case EndKind::crash: return Precedence::crash;
      case EndKind::mpi_abort: return Precedence::mpi_abort;
      case EndKind::exit: return rank_end.notice ? Precedence::noticed_exit : Precedence::exit_status;
      case EndKind::signal:
        return rank_end.code == SIGPIPE ? Precedence::lost_peer : Precedence::other_signal;
      case EndKind::mpi_error: return Precedence::lost_peer;
      case EndKind::early_exit: break;
    }
    return Precedence::exit_status;
  }

  bool surely_before(const RankEnd& a, const RankEnd& b) const {
    const int64_t doubt = a.file == b.file ? 0 : clock_.doubt_us(*a.file) + clock_.doubt_us(*b.file);
    // An MPI library has the step ended by SIGKILL, so a SIGTERM soon after its error is rather the cause of
    // that.
    // It is not, if srun -K has sent it for that rank's exit.
    const bool follows_exit =
        !ended_by_slurm_ && a.exit && clock_.common(*a.file, a.exit->time_us) <= b.common_us + doubt;
    const bool may_follow =
        b.is_kill() && (b.code == SIGKILL || a.kind != EndKind::mpi_error || follows_exit);
    const int64_t lag = b.notice ? 0 : may_follow ? kill_lag_us : exit_status_lag_us;
    return a.common_us + doubt + lag < b.common_us;
  }

 private:
  const CommonClock& clock_;
  bool ended_by_slurm_;
};

/// The status of mpirun or its daemon says that a rank has failed, but not which: that is the first to have
/// ended.
std::optional<RankEnd> at_first_launched_rank(RankEnd rank_end, const Files& files,
                                              const CommonClock& clock) {
  std::optional<RankEnd> earliest;
  for (const NodeRecording* file : files) {
    if (file->progress.first_rank_ended_us == 0) continue;
    rank_end.file = file;
    rank_end.task = file->exits.empty() ? 0 : file->exits.front().task;
    rank_end.time_us = file->progress.first_rank_ended_us;
    rank_end.common_us = clock.common(*file, rank_end.time_us);
    if (!earliest || rank_end.common_us < earliest->common_us) earliest = rank_end;
  }
  return earliest;
}

/// Ranks that fail alike within its head start have not heard of the first.
std::vector<RankEnd> with_its_like(const RankEnd& first, const std::vector<RankEnd>& ends) {
  constexpr int64_t head_start_us = 150'000;
  const auto cause_of = [](const RankEnd& end) { return end.notice ? end.notice->cause_kind : ""; };
  std::vector<RankEnd> alike{first};
  std::ranges::copy_if(ends, std::back_inserter(alike), [&](const RankEnd& end) {
    const bool is_first = end.file == first.file && end.task == first.task && end.notice == first.notice;
    const bool has_other_cause =
        !cause_of(end).empty() && !cause_of(first).empty() && cause_of(end) != cause_of(first);
    return !is_first && end.kind == first.kind && end.code == first.code && !end.notice == !first.notice &&
           !has_other_cause && end.common_us < first.common_us + head_start_us;
  });
  return alike;
}

/// A process closes its connections before it exits, so its peers' complaints can come first.
void drop_lost_peers_of_a_failure(std::vector<RankEnd>& ends) {
  const auto is_own_failure = [](const RankEnd& end) {
    return end.kind == EndKind::out_of_memory || (end.notice && !end.has_lost_peer());
  };
  if (std::ranges::any_of(ends, is_own_failure))
    std::erase_if(ends, [](const RankEnd& end) { return end.has_lost_peer(); });
}

/// It stands for the signal that has yet to reach the node, whatever the task makes of srun's failure.
void take_word_of_end(const NodeRecording& file, const CommonClock& clock, std::vector<RankEnd>& ends) {
  const Failure* word = word_of_jobs_end(file);
  if (!word) return;
  std::erase_if(ends, [&](const RankEnd& end) { return end.file == &file && end.time_us >= word->time_us; });
  // srun is woken, and asks once more before it gives up.
  const uint64_t time_us = elapsed(exit_status_lag_us, word->time_us);
  ends.push_back(placed({EndKind::signal, SIGTERM}, file, word->task, time_us, clock));
}

std::optional<RankEnd> take_first_early_exit(std::vector<RankEnd>& ends) {
  const auto found = std::ranges::find(ends, EndKind::early_exit, &RankEnd::kind);
  const std::optional<RankEnd> first = found == ends.end() ? std::nullopt : std::optional(*found);
  std::erase_if(ends, [](const RankEnd& end) { return end.kind == EndKind::early_exit; });
  return first;
}

}  // namespace

const RankEnd* StepEnd::origin() const {
  if (!first.empty()) return &first.front();
  return teardown ? &*teardown : nullptr;
}

StepEnd find_step_end(const Files& files, const CommonClock& clock, bool ended_by_slurm) {
  std::vector<RankEnd> ends;
  for (const NodeRecording* file : files) {
    std::ranges::move(rank_ends_of(*file, clock), std::back_inserter(ends));
    if (ended_by_slurm) take_word_of_end(*file, clock, ends);
  }
  std::ranges::stable_sort(ends, {}, &RankEnd::common_us);
  const std::optional<RankEnd> left_early = take_first_early_exit(ends);
  drop_lost_peers_of_a_failure(ends);
  if (ends.empty()) return {};

  const EndOrder order(clock, ended_by_slurm);
  std::vector<RankEnd> earliest;
  std::ranges::copy_if(ends, std::back_inserter(earliest),
                       [&](const RankEnd& end) { return !order.surely_before(ends.front(), end); });
  const RankEnd first =
      *std::ranges::min_element(earliest, {}, [&](const RankEnd& end) { return order.precedence(end); });

  // Many programs never finalise MPI, so that is the cause only of an end that has no other.
  const bool has_no_cause_of_its_own =
      order.precedence(first) == Precedence::lost_peer || (first.is_kill() && first.code == SIGKILL);
  if (left_early && has_no_cause_of_its_own && first.common_us - left_early->common_us < teardown_spread_us)
    return {.first = {*left_early}};

  const Killer killer =
      first.is_kill() ? killer_of(first, ends, files, clock, ended_by_slurm) : Killer::another;
  if (killer == Killer::slurm) {
    return {.teardown = ends.front(),
            .teardown_signal = first.code,
            .crash_in_teardown = first_crash_since(ends.front().common_us, files, clock)};
  }
  const std::optional<RankEnd> moved = at_first_launched_rank(first, files, clock);
  if (moved && !first.notice && first.kind != EndKind::out_of_memory) return {.first = {*moved}};
  std::vector<RankEnd> alike = with_its_like(first, ends);
  // As by pkill -9 or scancel --signal=KILL, which Slurm does not log.
  const bool were_killed_together = first.is_kill() && first.code == SIGKILL && alike.size() > 1;
  return {.first = std::move(alike),
          .may_be_teardown = killer == Killer::probably_another || were_killed_together};
}

}  // namespace jobwake
