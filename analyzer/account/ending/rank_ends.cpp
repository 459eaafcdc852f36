#include "analyzer/account/ending/rank_ends.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "analyzer/account/ending/family.hpp"

namespace jobwake {
namespace {

/// A step that outlives a SIGTERM for longer has not been ended by it.
constexpr uint64_t longest_termination_us = 330'000'000;

EndKind kind_of(const Failure& notice) {
  const bool is_signal = notice.kind == Failure::Kind::signal;
  if (notice.inside_mpi && (!is_signal || (notice.code == SIGABRT && notice.sender_pid == 0)))
    return EndKind::mpi_error;
  if (is_signal) return EndKind::crash;
  if (notice.kind == Failure::Kind::mpi_abort) return EndKind::mpi_abort;
  return notice.status() == 0 && !notice.is_minor ? EndKind::early_exit : EndKind::exit;
}

RankEnd end_by_status(uint32_t wait_status) {
  const int signal = ending_signal(wait_status);
  if (signal == 0) return {EndKind::exit, static_cast<int>(WEXITSTATUS(wait_status))};
  return {is_crash_signal(signal) ? EndKind::crash : EndKind::signal, signal};
}

RankEnd end_by_notice(const Failure& notice) {
  const RankEnd passed_on = end_by_status(W_EXITCODE(notice.status() & 0xff, 0));
  const bool may_relay = notice.is_minor || notice.role == FailureRole::relay;
  if (may_relay && notice.kind == Failure::Kind::exit && passed_on.kind != EndKind::exit)
    return {.kind = passed_on.kind, .code = passed_on.code, .relay = &notice};
  return {.kind = kind_of(notice), .code = static_cast<int>(notice.code), .notice = &notice};
}

std::map<uint32_t, Family> families_of(const NodeRecording& file) {
  std::map<uint32_t, Family> families;
  for (const Failure& failure : file.failures) families[failure.task].push_back(&failure);
  return families;
}

/// No MPI program goes on without one of its processes. mpirun's daemons end well whatever their ranks do.
bool ends_its_peers(const Failure& notice, const NodeRecording& file) {
  const bool is_under_daemon =
      file.progress.has_launched_ranks && file.step.id != "batch" && file.step.job_id != 0;
  return notice.peers_depend ||
         (is_under_daemon && !notice.is_minor && notice.ancestors.size() == 1 && notice.status() != 0);
}

/// The kernel's victim dies first, and its script or mpirun then fails, or goes on.
const TaskExit* oom_victim(const NodeRecording& file) {
  const uint32_t kills_of_collector = file.progress.finished ? 0 : 1;
  const TaskExit* victim = nullptr;
  for (const TaskExit& exit : file.exits) {
    const bool went_on = exit.wait_status == 0 && !file.progress.has_launched_ranks;
    if (exit.oom_kills <= (went_on ? kills_of_collector : 0) || ending_signal(exit.wait_status) == SIGTERM)
      continue;
    const auto order = [](const TaskExit& each) {
      return std::tuple(ending_signal(each.wait_status) != SIGKILL, each.wait_status == 0, each.time_us);
    };
    if (!victim || order(exit) < order(*victim)) victim = &exit;
  }
  return victim;
}

class NodeEnds {
 public:
  NodeEnds(const NodeRecording& file, const CommonClock& clock)
      : file_(file), clock_(clock), victim_(oom_victim(file)), terminated_(ends_by_sigterm(file)) {}

  std::vector<RankEnd> find() {
    if (terminated_) add({EndKind::signal, SIGTERM}, 0, file_.progress.terminated_us);
    std::map<uint32_t, Family> families = families_of(file_);
    for (const TaskExit& exit : file_.exits) {
      add_task(families[exit.task], exit);
      families.erase(exit.task);
    }
    for (const auto& [task, family] : families) {
      for (const Failure* notice : family) {
        if (!notice->is_minor && (notice->is_task || ends_its_peers(*notice, file_)))
          add(end_by_notice(*notice), task, notice->time_us);
      }
    }
    return std::move(ends_);
  }

 private:
  void add(const RankEnd& end, uint32_t task, uint64_t time_us) {
    if (terminated_ && time_us > file_.progress.terminated_us) return;
    ends_.push_back(placed(end, file_, task, time_us, clock_));
  }

  void add(RankEnd end, const TaskExit& exit, uint64_t time_us) {
    end.exit = &exit;
    add(end, exit.task, time_us);
  }

  /// True if one of them accounts for the task's end.
  bool add_ranks_of_mpi(const Family& family, const TaskExit& exit) {
    bool accounts = false;
    for (const Failure* notice : family) {
      const EndKind kind = kind_of(*notice);
      // MPICH 5 returns from MPI_Abort, so the rank may reach its end before Slurm has killed the others.
      const bool is_for_good =
          kind == EndKind::early_exit || (kind == EndKind::mpi_abort && notice->code != 0);
      const bool has_recovered = notice->is_task && exit.wait_status == 0 && !is_for_good;
      if (!ends_its_peers(*notice, file_) || has_recovered) continue;
      add(end_by_notice(*notice), exit, notice->time_us);
      // Under mpirun, the peer that an MPI error has lost may be the same task's victim of the kernel.
      const bool may_hide_victim = kind == EndKind::mpi_error && file_.progress.has_launched_ranks;
      accounts |= kind != EndKind::early_exit && !may_hide_victim;
    }
    return accounts;
  }

  /// A program may take Slurm's SIGTERM without a handler, and then exit as it likes.
  bool was_told_to_end(const TaskExit& exit) const {
    return JobState::named(exit.slurm_state).is_imposed() && file_.slurm_state.is_imposed();
  }

  static Trace trace_of(const Family& family, const TaskExit& exit) {
    if (exit.wait_status == 0) return {};
    if (!WIFSIGNALED(exit.wait_status)) return trace_failure(family, WEXITSTATUS(exit.wait_status));
    const int signal = static_cast<int>(WTERMSIG(exit.wait_status));
    // The launcher may have killed it as it failed, but not for what it had outlived.
    const bool was_failing = std::ranges::any_of(family, [](const Failure* each) { return each->is_task; });
    return is_teardown_signal(signal) && !was_failing ? Trace() : trace_failure(family, 128 + signal);
  }

  void add_task(const Family& family, const TaskExit& exit) {
    if (add_ranks_of_mpi(family, exit)) return;
    const Trace trace = trace_of(family, exit);
    const Weight weight = trace.first && !trace.first->is_minor ? weight_of(*trace.first) : Weight();
    RankEnd end = trace.first ? end_by_notice(*trace.first) : end_by_status(exit.wait_status);
    end.sequel = trace.last;
    if (&exit == victim_ && weight < Weight::stated) {
      const uint64_t rank_ended_us = file_.progress.first_rank_ended_us;
      add({.kind = EndKind::out_of_memory, .code = SIGKILL, .relay = end.relay}, exit,
          rank_ended_us != 0 ? rank_ended_us : file_.death_us(exit));
    } else if (end.kind == EndKind::exit && weight < Weight::stated && was_told_to_end(exit)) {
      add({EndKind::signal, SIGTERM}, exit, file_.death_us(exit));
    } else if (exit.wait_status != 0) {
      add(end, exit, end.notice ? end.notice->time_us : file_.death_us(exit));
    }
  }

  const NodeRecording& file_;
  const CommonClock& clock_;
  const TaskExit* victim_;
  bool terminated_;
  std::vector<RankEnd> ends_;
};

void keep_earlier(std::optional<RankEnd>& earliest, const Failure& notice, const NodeRecording& file,
                  const CommonClock& clock) {
  const RankEnd end = placed(end_by_notice(notice), file, notice.task, notice.time_us, clock);
  if (!earliest || end.common_us < earliest->common_us) earliest = end;
}

}  // namespace

RankEnd placed(RankEnd end, const NodeRecording& file, uint32_t task, uint64_t time_us,
               const CommonClock& clock) {
  end.file = &file;
  end.task = task;
  end.time_us = time_us;
  end.common_us = clock.common(file, time_us);
  return end;
}

bool RankEnd::is_kill() const { return kind == EndKind::signal && is_teardown_signal(code); }

std::vector<RankEnd> rank_ends_of(const NodeRecording& file, const CommonClock& clock) {
  return NodeEnds(file, clock).find();
}

std::optional<RankEnd> first_hidden_end(const Files& files, const CommonClock& clock) {
  std::optional<RankEnd> earliest;
  for (const NodeRecording* file : files) {
    for (const auto& [task, family] : families_of(*file)) {
      if (const Failure* notice = hidden_failure(family)) keep_earlier(earliest, *notice, *file, clock);
    }
  }
  return earliest;
}

std::optional<RankEnd> first_crash_since(int64_t common_us, const Files& files, const CommonClock& clock) {
  std::optional<RankEnd> earliest;
  for (const NodeRecording* file : files) {
    for (const Failure& notice : file->failures) {
      const bool is_late = clock.common(*file, notice.time_us) >= common_us;
      if (is_late && kind_of(notice) == EndKind::crash && weight_of(notice) == Weight::crash &&
          notice.sender_pid == 0)
        keep_earlier(earliest, notice, *file, clock);
    }
  }
  return earliest;
}

bool ends_by_sigterm(const NodeRecording& file) {
  const uint64_t terminated_us = file.progress.terminated_us;
  return terminated_us != 0 && !file.unfinished() &&
         last_time_us(file) < terminated_us + longest_termination_us;
}

bool has_unreported_failure(const NodeRecording& file) {
  const auto failed = [&](const Failure& notice) {
    return ends_its_peers(notice, file) && kind_of(notice) != EndKind::early_exit;
  };
  const bool has_daemons = file.progress.has_launched_ranks && file.step.id != "batch";
  return oom_victim(file) || (has_daemons && std::ranges::any_of(file.failures, failed));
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

const Failure* word_of_jobs_end(const NodeRecording& file) {
  const auto found = std::ranges::find(file.failures, kind_of_ended_job, &Failure::cause_kind);
  return found == file.failures.end() ? nullptr : &*found;
}

}  // namespace jobwake
