#include "analyzer/diagnose/step_end.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>

namespace jobwake {
namespace {

using EndKind = FirstFailure::Kind;

/// A script passes its program's failure on within this time.
constexpr uint64_t passing_on_us = 2'000'000;
/// Slurm learns of a death after the other ranks have.
constexpr int64_t exit_status_lag_us = 1'000'000;
/// Shorter than a notice's head start.
constexpr int64_t kill_lag_us = 80'000;
/// Tasks that are killed together end within this time.
constexpr int64_t teardown_spread_us = 2'000'000;
/// A step that outlives a SIGTERM for longer has not been ended by it.
constexpr uint64_t longest_termination_us = 330'000'000;

bool is_teardown(const RankEnd& rank_end) {
  return rank_end.kind == EndKind::signal && is_teardown_signal(rank_end.code);
}

EndKind kind_of(const Failure& notice) {
  const bool is_signal = notice.kind == Failure::Kind::signal;
  if (notice.inside_mpi && (!is_signal || (notice.code == SIGABRT && notice.sender_pid == 0)))
    return EndKind::mpi_error;
  if (is_signal) return EndKind::crash;
  if (notice.kind == Failure::Kind::mpi_abort) return EndKind::mpi_abort;
  return (notice.code & 0xff) == 0 ? EndKind::early_exit : EndKind::exit;
}

/// The notices of the processes whose failure was that of their rank. A script may well go on after one of
/// its commands has failed, and a program after a SIGABRT.
std::vector<const Failure*> fatal_notices(const NodeRecording& file,
                                          std::map<uint32_t, const TaskExit*>& exits) {
  std::vector<const Failure*> fatal;
  std::map<uint32_t, std::pair<std::pair<bool, uint64_t>, const Failure*>> likeliest_by_script;
  for (const Failure& notice : file.failures) {
    const TaskExit* exit = exits[notice.task];
    if (notice.is_task && exit && exit->wait_status == 0 && kind_of(notice) != EndKind::early_exit) continue;
    if (notice.peers_depend || notice.is_task) {
      fatal.push_back(&notice);
    } else if (exit && exit->wait_status != 0 && !is_teardown_signal(ending_signal(exit->wait_status))) {
      const bool passed_on = notice.kind == Failure::Kind::signal
                                 ? ending_signal(exit->wait_status) == static_cast<int>(notice.code)
                                 : WEXITSTATUS(exit->wait_status) == (notice.code & 0xff);
      if (!passed_on && exit->time_us > notice.time_us + passing_on_us) continue;
      auto& likeliest = likeliest_by_script[notice.task];
      likeliest = std::max(likeliest, {{passed_on, notice.time_us}, &notice});
    }
  }
  for (const auto& [task, likeliest] : likeliest_by_script) {
    const auto of_task = [number = task](const Failure* each) { return each->task == number; };
    if (std::ranges::none_of(fatal, of_task)) fatal.push_back(likeliest.second);
  }
  return fatal;
}

RankEnd end_by_status(const TaskExit& exit) {
  const int signal = ending_signal(exit.wait_status);
  if (signal == 0) return {EndKind::exit, static_cast<int>(WEXITSTATUS(exit.wait_status))};
  return {is_crash_signal(signal) ? EndKind::crash : EndKind::signal, signal};
}

/// The kernel's victim dies first, and its script or mpirun then fails.
const TaskExit* oom_victim(const NodeRecording& file) {
  const TaskExit* victim = nullptr;
  for (const TaskExit& exit : file.exits) {
    if (exit.oom_kills == 0 || (exit.wait_status == 0 && !file.progress.has_launched_ranks) ||
        ending_signal(exit.wait_status) == SIGTERM)
      continue;
    const auto order = [](const TaskExit& each) {
      return std::pair(ending_signal(each.wait_status) != SIGKILL, each.time_us);
    };
    if (!victim || order(exit) < order(*victim)) victim = &exit;
  }
  return victim;
}

void add_rank_ends(const NodeRecording& file, const CommonClock& clock, std::vector<RankEnd>& rank_ends) {
  const uint64_t terminated_us = file.progress.terminated_us;
  const bool terminated = ends_by_sigterm(file);
  const auto add = [&](RankEnd rank_end, uint32_t task, uint64_t time_us) {
    if (terminated && time_us > terminated_us) return;
    rank_end.file = &file;
    rank_end.task = task;
    rank_end.time_us = time_us;
    rank_end.common_us = clock.common(file, time_us);
    rank_ends.push_back(rank_end);
  };
  if (terminated) add({EndKind::signal, SIGTERM}, 0, terminated_us);

  std::map<uint32_t, const TaskExit*> exits;
  for (const TaskExit& exit : file.exits) exits[exit.task] = &exit;
  std::set<uint32_t> explained;
  for (const Failure* notice : fatal_notices(file, exits)) {
    const EndKind kind = kind_of(*notice);
    add({.kind = kind, .code = static_cast<int>(notice->code), .notice = notice}, notice->task,
        notice->time_us);
    // Under mpirun, the peer that an MPI error has lost may be the same task's victim of the kernel.
    const bool may_hide_victim = kind == EndKind::mpi_error && file.progress.has_launched_ranks;
    if (kind != EndKind::early_exit && !may_hide_victim) explained.insert(notice->task);
  }
  const TaskExit* victim = oom_victim(file);
  for (const TaskExit& exit : file.exits) {
    if (explained.contains(exit.task)) continue;
    if (&exit == victim) {
      const uint64_t rank_ended_us = file.progress.first_rank_ended_us;
      add({EndKind::out_of_memory, SIGKILL}, exit.task,
          rank_ended_us != 0 ? rank_ended_us : file.death_us(exit));
    } else if (exit.wait_status != 0) {
      add(end_by_status(exit), exit.task, file.death_us(exit));
    }
  }
}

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
    if (is_teardown(rank_end))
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
    const bool may_follow = is_teardown(b) && (b.code == SIGKILL || a.kind != EndKind::mpi_error);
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

/// Whether someone has killed single ranks, and not the step.
bool is_lone_kill(const RankEnd& kill, const Files& files, const CommonClock& clock) {
  size_t along = 0;
  size_t later = 0;
  for (const NodeRecording* file : files) {
    if (file->progress.terminated_us != 0 &&
        clock.common(*file, file->progress.terminated_us) < kill.common_us + teardown_spread_us)
      return false;
    if (file->unfinished() &&
        clock.common(*file, last_time_us(*file)) > kill.common_us + teardown_spread_us) {
      later += file->task_count - std::min(file->task_count, file->exits.size());
    }
    for (const TaskExit& exit : file->exits) {
      const int64_t after = clock.common(*file, file->death_us(exit)) - kill.common_us;
      if (after >= 0) ++(after > teardown_spread_us ? later : along);
    }
  }
  // Ranks that ignore a SIGTERM outlive it too.
  return kill.code == SIGKILL && later >= along && later > 0;
}

}  // namespace

const RankEnd* StepEnd::origin() const {
  if (!first.empty()) return &first.front();
  return teardown ? &*teardown : nullptr;
}

bool ends_by_sigterm(const NodeRecording& file) {
  const uint64_t terminated_us = file.progress.terminated_us;
  return terminated_us != 0 && !file.unfinished() &&
         last_time_us(file) < terminated_us + longest_termination_us;
}

bool has_failed_launched_rank(const NodeRecording& file) {
  const auto failed = [](const Failure& notice) {
    return notice.peers_depend && kind_of(notice) != EndKind::early_exit;
  };
  return file.progress.has_launched_ranks && (oom_victim(file) || std::ranges::any_of(file.failures, failed));
}

int ending_signal(uint32_t wait_status) {
  if (WIFSIGNALED(wait_status)) return static_cast<int>(WTERMSIG(wait_status));
  const int signal = static_cast<int>(WEXITSTATUS(wait_status)) - 128;
  return is_teardown_signal(signal) || is_crash_signal(signal) ? signal : 0;
}

bool is_crash_signal(int signal) {
  return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT ||
         signal == SIGTRAP || signal == SIGSYS;
}

bool is_teardown_signal(int signal) {
  return signal == SIGKILL || signal == SIGTERM || signal == SIGINT || signal == SIGHUP;
}

StepEnd find_step_end(const Files& files, const CommonClock& clock, bool ended_by_slurm) {
  std::vector<RankEnd> rank_ends;
  for (const NodeRecording* file : files) add_rank_ends(*file, clock, rank_ends);
  std::ranges::stable_sort(rank_ends,
                           [](const RankEnd& a, const RankEnd& b) { return a.common_us < b.common_us; });
  const auto is_early_exit = [](const RankEnd& rank_end) { return rank_end.kind == EndKind::early_exit; };
  const auto early_exit = std::ranges::find_if(rank_ends, is_early_exit);
  const std::optional<RankEnd> left_early =
      early_exit == rank_ends.end() ? std::nullopt : std::optional(*early_exit);
  std::erase_if(rank_ends, is_early_exit);
  StepEnd end;
  if (rank_ends.empty()) return end;

  const EndOrder order(clock, ended_by_slurm);
  std::vector<RankEnd> earliest;
  std::ranges::copy_if(rank_ends, std::back_inserter(earliest), [&](const RankEnd& rank_end) {
    return !order.surely_before(rank_ends.front(), rank_end);
  });
  const RankEnd first = *std::ranges::min_element(earliest, [&](const RankEnd& a, const RankEnd& b) {
    return order.precedence(a) < order.precedence(b);
  });

  // Many programs never finalise MPI, so that is the cause only of an end that has no other.
  const bool has_no_cause_of_its_own =
      order.precedence(first) == Precedence::lost_peer || (is_teardown(first) && first.code == SIGKILL);
  const bool follows_early_exit =
      left_early && has_no_cause_of_its_own && first.common_us - left_early->common_us < teardown_spread_us;
  if (follows_early_exit) {
    end.first = {*left_early};
  } else if (is_teardown(first) && !is_lone_kill(first, files, clock)) {
    end.teardown = rank_ends.front();
    end.teardown_signal = first.code;
  } else if (const auto moved = at_first_launched_rank(first, files, clock);
             moved && !first.notice && first.kind != EndKind::out_of_memory) {
    end.first = {*moved};
  } else {
    // Ranks that fail alike within its head start have not heard of the first.
    constexpr int64_t head_start_us = 150'000;
    end.first = {first};
    std::ranges::copy_if(rank_ends, std::back_inserter(end.first), [&](const RankEnd& rank_end) {
      const bool is_first =
          rank_end.file == first.file && rank_end.task == first.task && rank_end.notice == first.notice;
      return !is_first && rank_end.kind == first.kind && rank_end.code == first.code &&
             !rank_end.notice == !first.notice && rank_end.common_us < first.common_us + head_start_us;
    });
    const auto is_sigkill = [](const RankEnd& rank_end) {
      return is_teardown(rank_end) && rank_end.code == SIGKILL;
    };
    const auto follows_from_one = [&](const RankEnd& rank_end) {
      return is_sigkill(rank_end) || rank_end.kind == EndKind::mpi_error;
    };
    end.may_be_teardown = is_sigkill(first) && std::ranges::all_of(rank_ends, follows_from_one) &&
                          std::ranges::none_of(files, &NodeRecording::unfinished);
  }
  return end;
}

}  // namespace jobwake
