#include "analyzer/diagnose/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "analyzer/diagnose/classes.hpp"
#include "analyzer/diagnose/hang.hpp"
#include "analyzer/diagnose/positions.hpp"
#include "analyzer/diagnose/remedy.hpp"
#include "analyzer/diagnose/runtimes.hpp"
#include "analyzer/diagnose/slurm_word.hpp"
#include "analyzer/diagnose/subject.hpp"
#include "analyzer/diagnose/verdict.hpp"
#include "lib/sys/ahead.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

Verdict verdict_of(FirstFailure::Kind kind) {
  switch (kind) {
    case FirstFailure::Kind::out_of_memory: return Verdict::out_of_memory;
    case FirstFailure::Kind::crash: return Verdict::crash;
    case FirstFailure::Kind::mpi_abort:
    case FirstFailure::Kind::mpi_error: return Verdict::abort;
    default: return Verdict::failed;
  }
}

bool slurm_ended(const Evidence& evidence) {
  const std::vector<NodeRecording>& files = evidence.run.files;
  return (evidence.account && evidence.account->state.is_imposed()) ||
         std::ranges::any_of(files, [](const NodeRecording& file) { return file.slurm_state.is_imposed(); });
}

class Diagnoser {
 public:
  Diagnoser(const Evidence& evidence, Duration hang_time)
      : evidence_(evidence),
        hang_time_(hang_time),
        result_{.job = outline_of(evidence.run), .account = evidence.account},
        subject_(choose_subject(evidence.run, result_.job, slurm_ended(evidence))),
        clock_(subject_.files),
        end_(find_step_end(subject_.files, clock_, slurm_ended(evidence))),
        stacks_(evidence.read_dwarf) {}

  bool may_be_teardown() const { return end_.may_be_teardown; }
  void take_for_teardown() { end_ = end_.as_teardown(); }

  Diagnosis run() {
    describe_subject();
    find_silent_nodes();
    if (end_.teardown || !silent_.empty())
      result_.slurm_state = state_at_teardown(subject_.files, evidence_.account);
    result_.teardown_signal = end_.teardown_signal;
    if (all_exited_well()) forgive_failures();
    const bool lost_node = is_node_failure();
    if (lost_node) end_.first.clear();
    read_nodes();
    add_unrecorded_ranks();
    std::ranges::sort(ranks_, [](const RankPosition& a, const RankPosition& b) { return a.rank < b.rank; });

    std::ranges::sort(result_.queues, [](const RankQueue& a, const RankQueue& b) { return a.rank < b.rank; });

    if (lost_node) {
      blame_silent_nodes();
    } else if (!end_.first.empty()) {
      blame_first_failure();
    } else if (end_.teardown || result_.still_running) {
      look_for_hang();
    } else {
      take_slurms_word();
    }
    judge_waits(ranks_, stacks_, hang_time_, result_);
    stacks_.move_to(result_);
    merge_user_threads(result_);
    if (!result_.by_slurm_alone && result_.verdict != Verdict::completed)
      result_.classes = classify(ranks_, result_);
    for (const auto& [text, nodes] : node_notes_)
      result_.notes.push_back(format_node_list(nodes) + ": " + text);
    return std::move(result_);
  }

 private:
  void describe_subject() {
    const JobOutline& job = result_.job;
    const StepOutline& step = *subject_.step;
    const auto others = std::ranges::count_if(
        job.steps, [&](const StepOutline& each) { return !each.is_script() && &each != &step; });
    const bool is_only_step = others == 0 && (evidence_.whole_job || step.id == "0");
    result_.title = is_only_step || job.job_id == 0 ? job.job : job.job + "." + step.id;
    result_.step = step.id;
    result_.elapsed_us = step.elapsed_us;
    result_.notes = evidence_.notes;
    result_.notes.insert(result_.notes.end(), evidence_.run.unreadable.begin(),
                         evidence_.run.unreadable.end());
    constexpr size_t most_named = 5;
    size_t named = 0;
    for (const StepOutline& other : job.steps) {
      if (&other == &step || other.is_script() || !other.ending.is_failure() || ++named > most_named)
        continue;
      result_.notes.push_back(
          fmt::format("step {0} did not end well either: see `jobwake diagnose {1}.{0}`", other.id, job.job));
    }
  }

  bool all_exited_well() const {
    return std::ranges::all_of(subject_.files, [](const NodeRecording* file) {
      return !file->unfinished() && !has_failed_launched_rank(*file) &&
             std::ranges::all_of(file->exits, [](const TaskExit& exit) { return exit.wait_status == 0; });
    });
  }

  /// The ranks' scripts have gone on after these.
  void forgive_failures() {
    end_.first.clear();
    for (const NodeRecording* file : subject_.files) {
      for (const Failure& notice : file->failures) {
        if (notice.kind != Failure::Kind::signal || notice.is_task) continue;
        node_notes_[fmt::format("a process crashed with signal {}, though its rank exited with 0",
                                notice.code)]
            .push_back(file->step.node);
      }
    }
  }

  void find_silent_nodes() {
    const auto open =
        std::ranges::count_if(subject_.files, [](const NodeRecording* file) { return file->unfinished(); });
    // Without Slurm's word, a step that was killed or has lost a peer on some nodes is over on all.
    const bool killed = end_.teardown || std::ranges::any_of(subject_.files, [](const NodeRecording* file) {
                          return !file->exits.empty() && !file->unfinished() && !file->failures.empty() &&
                                 file->failures.front().inside_mpi;
                        });
    const bool may_still_write = evidence_.account && evidence_.account->state.is_active_or_completing();
    const bool over = evidence_.over || (killed && !may_still_write);
    std::set<std::string> recorded;
    for (const NodeRecording* file : subject_.files) {
      recorded.insert(file->step.node);
      if (file->unfinished() && (over || evidence_.silent_nodes.contains(file->step.node)))
        silent_.insert(file->step.node);
    }
    for (const std::string& node : subject_.step->nodes()) {
      if (!recorded.contains(node)) unrecorded_.push_back(node);
    }
    result_.still_running = open > 0 && !over && !end_.teardown;
    for (const std::string& node : unrecorded_) {
      const bool failed = evidence_.account && evidence_.account->state == JobState::node_fail;
      const bool said_so = subject_.files.front()->slurm_state == JobState::node_fail;
      if (failed || said_so || evidence_.silent_nodes.contains(node)) {
        silent_.insert(node);
      } else if (result_.still_running || !all_exited_well()) {
        node_notes_["no recording, so the cause may lie there"].push_back(node);
      }
    }
    result_.silent_nodes = format_node_list({silent_.begin(), silent_.end()});
  }

  /// Its peers fail in MPI or are killed, so only a failure of the program's own goes before it.
  bool is_node_failure() const {
    if (silent_.empty() || result_.still_running) return false;
    if (!end_.first.empty()) {
      const RankEnd& first = end_.first.front();
      using Kind = FirstFailure::Kind;
      if (first.kind == Kind::out_of_memory || first.kind == Kind::crash) return false;
      const bool chose_to_end = first.notice && (first.kind == Kind::mpi_abort || first.kind == Kind::exit);
      return !chose_to_end || result_.slurm_state == JobState::node_fail;
    }
    return true;
  }

  /// What gives the moment that is diagnosed; none if that is the latest.
  const RankEnd* origin() const { return result_.still_running ? nullptr : end_.origin(); }

  uint64_t doubt_between(const NodeRecording& a, const NodeRecording& b) const {
    if (&a == &b) return 0;
    // A first failure is found by its order, so its clock has been trusted already.
    if (!end_.first.empty()) return clock_.doubt_us(a) + clock_.doubt_us(b);
    return clock_.utmost_doubt_us(a) + clock_.utmost_doubt_us(b);
  }

  bool is_in_trouble() const {
    return result_.still_running || end_.teardown || !end_.first.empty() || !silent_.empty();
  }

  PositionQuery query_for(const NodeRecording& file) const {
    PositionQuery query{.by_launcher = subject_.by_launcher};
    if (origin() && !silent_.contains(file.step.node)) {
      query.moment_us = clock_.local(file, origin()->common_us);
      query.doubt_us = doubt_between(file, *origin()->file);
    }
    for (const RankEnd& rank_end : end_.first) {
      if (rank_end.file == &file) query.rank_ends.push_back(&rank_end);
    }
    return query;
  }

  void read_nodes() {
    const Files& files = subject_.files;
    const Detail detail = origin() || !end_.first.empty() ? Detail::histories : Detail::core;
    const NodeRecording* first_to_fail = end_.first.empty() ? nullptr : end_.first.front().file;
    Ahead<ReadRecording> reads(files.size(), batch_of_files(*files.back()), [&](size_t i) {
      return files[i]->read(files[i] == first_to_fail ? Detail::everything : detail);
    });
    for (const NodeRecording* file : files) read_node(*file, reads);
  }

  void read_node(const NodeRecording& file, Ahead<ReadRecording>& reads) {
    const bool silent = silent_.contains(file.step.node);
    const PositionQuery query = query_for(file);
    ReadRecording read;
    try {
      read = reads.next();
    } catch (const std::runtime_error& error) {
      result_.notes.emplace_back(error.what());
      return;
    }
    for (const Problem& problem : read.recording.problems)
      node_notes_[problem.text].push_back(file.step.node);
    if (read.cut_off || read.damaged_bytes > 0)
      result_.notes.push_back(file.path.native() + " is damaged or cut off, so stacks may be missing or old");
    if (result_.still_running && file.unfinished() && file.fresh_bytes.empty() && !silent) {
      node_notes_["the stacks are from the last checkpoint"].push_back(file.step.node);
    }
    stacks_.set_origin(file.path, file.owner);
    std::vector<RankPosition> positions = read_positions(read.recording, query, stacks_);
    if (is_in_trouble()) {
      for (const std::string& note :
           read_runtimes(read.recording, positions, query.moment_us, stacks_, result_))
        node_notes_[note].push_back(file.step.node);
    }
    for (RankPosition& rank : positions) {
      if (silent && rank.status == RankStatus::alive) rank.status = RankStatus::silent;
      const bool starved =
          rank.status == RankStatus::failed && end_.first.front().kind == FirstFailure::Kind::out_of_memory;
      if (starved && &file == end_.first.front().file) {
        result_.memory = memory_curve(read.recording, rank.rank);
        result_.memory_limit_bytes = file.step.allocated_memory_mib << 20;
      }
      ranks_.push_back(std::move(rank));
    }
  }

  void add_unrecorded_ranks() {
    result_.ranks_recorded = ranks_.size();
    result_.ranks_expected = subject_.by_launcher
                                 ? std::max<size_t>(ranks_.size(), subject_.step->launched_rank_count)
                                 : subject_.step->task_count;
    if (subject_.by_launcher || unrecorded_.empty() || !silent_.contains(unrecorded_.front())) return;
    std::vector<bool> seen(std::min<size_t>(subject_.step->task_count, max_range_members));
    for (const RankPosition& rank : ranks_) {
      if (rank.rank < seen.size()) seen[rank.rank] = true;
    }
    const std::string nodes = format_node_list(unrecorded_);
    for (uint32_t rank = 0; rank < seen.size(); ++rank) {
      if (!seen[rank]) ranks_.push_back({rank, nodes, RankStatus::silent});
    }
  }

  void blame(RankStatus status) {
    std::ranges::copy_if(ranks_, std::back_inserter(result_.culprits),
                         [&](const RankPosition& rank) { return rank.status == status; });
  }

  void blame_silent_nodes() {
    result_.verdict = Verdict::node_failure;
    blame(RankStatus::silent);
  }

  void blame_first_failure() {
    const RankEnd& first = end_.first.front();
    result_.verdict = verdict_of(first.kind);
    FirstFailure& failure = result_.failure.emplace(FirstFailure{first.kind, first.code, first.time_us});
    if (first.notice) failure.notice = *first.notice;
    for (const NodeRecording* file : subject_.files) {
      const int64_t later_us = clock_.common(*file, last_time_us(*file)) - first.common_us;
      result_.outlived_us = std::max<uint64_t>(result_.outlived_us, std::max<int64_t>(0, later_us));
    }

    blame(RankStatus::failed);
    std::vector<RankPosition>& culprits = result_.culprits;
    const uint32_t number = first.notice && subject_.by_launcher ? first.notice->rank : first.task;
    std::ranges::stable_partition(culprits, [&](const RankPosition& rank) { return rank.rank == number; });
    if (culprits.empty() || !culprits.front().exact) return;
    const StackId stack = culprits.front().stack();
    failure.uncaught_exception = first.code == SIGABRT && first.kind == FirstFailure::Kind::crash &&
                                 stacks_.is_of_uncaught_exception(stack);
  }

  void look_for_hang() {
    result_.hang = judge_hang(ranks_, stacks_, hang_time_);
    if (result_.hang) {
      result_.culprits = culprits_of_hang(ranks_, stacks_);
    } else {
      result_.worker = latest_worker(ranks_, stacks_);
      result_.progressing = std::ranges::any_of(ranks_, [](const RankPosition& rank) {
        constexpr uint64_t recent_us = 1'000'000;
        return rank.status == RankStatus::alive && !rank.threads.empty() && rank.quiet_us < recent_us &&
               rank.threads.front().state != ThreadState::stopped;
      });
    }
    if (!result_.still_running) {
      result_.verdict = verdict_of_teardown(result_.slurm_state);
    } else if (!result_.hang) {
      result_.verdict = Verdict::running;
    } else {
      const bool waits_for_node =
          !result_.culprits.empty() && result_.culprits.front().status == RankStatus::silent;
      result_.verdict = waits_for_node ? Verdict::node_failure : Verdict::hang;
    }
  }

  /// The job may have gone on, or wrong, outside of its profiled steps.
  void take_slurms_word() {
    if (!evidence_.whole_job || !evidence_.account || evidence_.account->state == JobState::completing)
      return;
    result_.verdict = jobwake::verdict_of(*evidence_.account);
    if (result_.verdict == Verdict::completed) return;
    result_.by_slurm_alone = true;
    result_.title = result_.job.job;
    result_.still_running = evidence_.account->state.is_active();
  }

  const Evidence& evidence_;
  Duration hang_time_;
  Diagnosis result_;
  Subject subject_;
  CommonClock clock_;
  StepEnd end_;
  std::set<std::string> silent_;
  std::vector<std::string> unrecorded_;
  StackTable stacks_;
  std::vector<RankPosition> ranks_;
  std::map<std::string, std::vector<std::string>> node_notes_;
};

Diagnosis diagnose_recorded(const Evidence& evidence, Duration hang_time) {
  Diagnoser diagnoser(evidence, hang_time);
  // A step that was hung before the first SIGKILL did not fail by it, however late the other nodes got
  // theirs.
  if (diagnoser.may_be_teardown()) {
    Diagnoser as_teardown(evidence, hang_time);
    as_teardown.take_for_teardown();
    if (Diagnosis diagnosis = as_teardown.run(); diagnosis.hang) return diagnosis;
  }
  return diagnoser.run();
}

Diagnosis diagnose_unprofiled(const Evidence& evidence) {
  const SlurmAccount& account = *evidence.account;
  Diagnosis diagnosis{.title = account.job,
                      .by_slurm_alone = true,
                      .recording_may_come = !evidence.over && !evidence.has_no_collector,
                      .account = account,
                      .verdict = verdict_of(account),
                      .still_running = account.state.is_active(),
                      .notes = evidence.notes};
  diagnosis.job = {.job = account.job,
                   .job_id = account.job_id,
                   .name = account.name,
                   .user = user_name(account.user),
                   .started_unix_us = account.started_unix_s * 1'000'000};
  return diagnosis;
}

}  // namespace

Diagnosis diagnose(const Evidence& evidence, Duration hang_time) {
  Diagnosis diagnosis =
      evidence.run.files.empty() ? diagnose_unprofiled(evidence) : diagnose_recorded(evidence, hang_time);
  diagnosis.headline = verdict_lines(diagnosis);
  diagnosis.next_step = remedy_sentence(diagnosis);
  return diagnosis;
}

}  // namespace jobwake
