#include "analyzer/diagnose/diagnose.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "analyzer/account/ending/job_ending.hpp"
#include "analyzer/diagnose/cause_finder.hpp"
#include "analyzer/diagnose/chain_words.hpp"
#include "analyzer/diagnose/classes.hpp"
#include "analyzer/diagnose/ending_causes.hpp"
#include "analyzer/diagnose/hang.hpp"
#include "analyzer/diagnose/headline.hpp"
#include "analyzer/diagnose/mpi_evidence.hpp"
#include "analyzer/diagnose/output_file.hpp"
#include "analyzer/diagnose/positions.hpp"
#include "analyzer/diagnose/remedy.hpp"
#include "analyzer/diagnose/runtimes.hpp"
#include "analyzer/diagnose/starved_rank.hpp"
#include "lib/sys/ahead.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

FirstFailure failure_by(const RankEnd& end, const Subject& subject) {
  FirstFailure failure{end.kind, end.code, end.time_us};
  if (end.notice) failure.notice = *end.notice;
  if (end.relay) failure.relay = *end.relay;
  failure.is_in_job_script = subject.step->is_script() && !subject.by_launcher;
  return failure;
}

class Diagnoser {
 public:
  /// `end` is that of the ending's story, or another reading of it.
  Diagnoser(const Evidence& evidence, const JobEnding& ending, StepEnd end, const DiagnosisOptions& options)
      : evidence_(evidence),
        ending_(ending),
        story_(ending.story.value()),
        subject_(story_.subject),
        clock_(story_.clock),
        end_(std::move(end)),
        hang_time_(options.hang_time),
        stacks_(options.read_dwarf) {}

  Diagnosis run() {
    describe_subject();
    note_other_steps();
    read_nodes();
    add_unrecorded_ranks();
    std::ranges::sort(ranks_, {}, &RankPosition::rank);
    std::ranges::sort(result_.queues, {}, &RankQueue::rank);

    if (story_.verdict == Verdict::node_failure && !story_.silent_nodes.empty()) {
      blame(RankStatus::silent);
    } else if (!end_.first.empty()) {
      blame_first_failure();
    } else if (end_.teardown || story_.still_running) {
      look_for_hang();
    }
    judge_waits(ranks_, stacks_, hang_time_, result_);
    mpi_.judge(ranks_, stacks_, hang_time_, result_);
    if (result_.hang && story_.still_running) judge_running_hang();
    if (!result_.failure) choose_chain();
    stacks_.move_to(result_);
    merge_user_threads(result_);
    if (!result_.by_slurm_alone && result_.step_verdict != Verdict::completed)
      result_.classes = classify(ranks_, result_);
    for (const auto& [text, nodes] : node_notes_)
      result_.notes.push_back(format_node_list(nodes) + ": " + text);
    if (!result_.cause) result_.cause = cause_of_ending(result_, wanted_memory_bytes_);
    return std::move(result_);
  }

 private:
  void describe_subject() {
    const JobOutline& job = result_.job = ending_.job;
    const StepOutline& step = *subject_.step;
    const auto others = std::ranges::count_if(
        job.steps, [&](const StepOutline& each) { return !each.is_script() && each.id != step.id; });
    const bool is_only_step = others == 0 && (evidence_.whole_job || step.id == "0");
    const bool is_jobs_story = step.is_script() && evidence_.whole_job;
    const bool has_other_verdict = job.fate.verdict != story_.verdict;
    const bool is_of_job =
        is_only_step || is_jobs_story || job.job_id == 0 || (has_other_verdict && evidence_.whole_job);
    result_.title = is_of_job ? job.job : job.job + "." + step.id;
    result_.step = step.id;
    result_.elapsed_us = step.elapsed_us;
    result_.account = evidence_.account;
    result_.by_slurm_alone = ending_.by_slurm_alone && evidence_.account;
    result_.verdict = job.fate.verdict;
    result_.step_verdict = ending_.by_slurm_alone ? job.fate.verdict : story_.verdict;
    result_.went_on = story_.went_on;
    result_.lone_ranks = story_.lone_ranks;
    result_.still_running = story_.still_running || job.fate.verdict == Verdict::running;
    result_.slurm_state = ending_.by_slurm_alone ? ending_.state : story_.slurm_state;
    result_.teardown_signal = end_.teardown_signal;
    result_.silent_nodes = format_node_list({story_.silent_nodes.begin(), story_.silent_nodes.end()});
    for (const NodeRecording& file : evidence_.run.files)
      result_.hang_action = std::max(result_.hang_action, file.progress.hang_action);
    result_.notes = evidence_.notes;
    std::ranges::copy(evidence_.run.unreadable, std::back_inserter(result_.notes));
    for (const std::string& node : story_.unrecorded_nodes) {
      if (!story_.silent_nodes.contains(node) && story_.fate().verdict != Verdict::completed)
        node_notes_["no recording, so the cause may lie there"].push_back(node);
    }
    if (evidence_.whole_job && ending_.state == JobState::unknown && !story_.still_running && others > 0)
      result_.notes.emplace_back("neither a profiled script nor Slurm tells how the job as a whole ended");
  }

  void note_other_steps() {
    constexpr size_t most_named = 5;
    size_t named = 0;
    for (const StepOutline& other : ending_.job.steps) {
      const bool is_told = &other == subject_.step || other.is_script();
      if (is_told || other.fate.is_untroubled() || other.fate.verdict == Verdict::running ||
          ++named > most_named)
        continue;
      result_.notes.push_back(fmt::format("step {0} did not end well: see `jobwake diagnose {1}.{0}`",
                                          other.id, ending_.job.job));
    }
  }

  /// What gives the moment that is diagnosed; none if that is the latest.
  const RankEnd* origin() const { return story_.still_running ? nullptr : end_.origin(); }

  uint64_t doubt_between(const NodeRecording& a, const NodeRecording& b) const {
    if (&a == &b) return 0;
    // A first failure is found by its order, so its clock has been trusted already.
    if (!end_.first.empty()) return clock_.doubt_us(a) + clock_.doubt_us(b);
    return clock_.utmost_doubt_us(a) + clock_.utmost_doubt_us(b);
  }

  PositionQuery query_for(const NodeRecording& file) const {
    PositionQuery query{.by_launcher = subject_.by_launcher};
    if (origin() && !story_.silent_nodes.contains(file.step.node)) {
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
    for (const NodeRecording* file : files) {
      try {
        read_node(*file, reads.next());
      } catch (const std::runtime_error& error) {
        result_.notes.emplace_back(error.what());
      }
    }
  }

  void note_gaps(const NodeRecording& file, const ReadRecording& read, bool silent) {
    for (const Problem& problem : read.recording.problems)
      node_notes_[problem.text].push_back(file.step.node);
    if (read.cut_off || read.damaged_bytes > 0)
      result_.notes.push_back(file.path.native() + " is damaged or cut off, so stacks may be missing or old");
    result_.is_fresh &= !silent && !read.cut_off && read.damaged_bytes == 0 &&
                        !(file.unfinished() && file.fresh_bytes.empty());
    if (story_.still_running && file.unfinished() && file.fresh_bytes.empty() && !silent)
      node_notes_["the stacks are from the last checkpoint"].push_back(file.step.node);
  }

  void read_node(const NodeRecording& file, const ReadRecording& read) {
    const bool silent = story_.silent_nodes.contains(file.step.node);
    const PositionQuery query = query_for(file);
    note_gaps(file, read, silent);
    stacks_.set_origin(file.path, file.owner);
    std::vector<RankPosition> positions = read_positions(read.recording, query, stacks_);
    if (story_.verdict != Verdict::completed) {
      for (const std::string& note :
           read_runtimes(read.recording, positions, query.moment_us, stacks_, result_))
        node_notes_[note].push_back(file.step.node);
    }
    const bool may_stand_still =
        end_.first.empty() && story_.silent_nodes.empty() && (end_.teardown || story_.still_running);
    mpi_.add(read.recording, file.step.id, may_stand_still ? std::span(positions) : std::span<RankPosition>(),
             stacks_);
    if (const std::optional<RankEnd>& crash = end_.crash_in_teardown; crash && crash->file == &file) {
      result_.late_crash = {crash->notice->rank, file.step.node, failure_by(*crash, subject_),
                            stacks_.exact(*crash->notice)};
      result_.cause_stack = result_.late_crash->stack;
    }
    const bool is_starved = !end_.first.empty() && end_.first.front().kind == EndKind::out_of_memory &&
                            end_.first.front().file == &file;
    for (RankPosition& rank : positions) {
      if (silent && rank.status == RankStatus::alive) rank.status = RankStatus::silent;
      if (is_starved && rank.status == RankStatus::failed) {
        result_.memory = memory_curve(read.recording, rank, end_.first.front().time_us);
        result_.memory_limit_bytes = file.step.allocated_memory_mib << 20;
        wanted_memory_bytes_ = untouched_bytes(read.recording, rank.process) * positions.size();
      }
      ranks_.push_back(std::move(rank));
    }
  }

  void add_unrecorded_ranks() {
    const std::vector<std::string>& unrecorded = story_.unrecorded_nodes;
    result_.ranks_recorded = ranks_.size();
    result_.ranks_expected = subject_.by_launcher
                                 ? std::max<size_t>(ranks_.size(), subject_.step->launched_rank_count)
                                 : subject_.step->task_count;
    if (subject_.by_launcher || unrecorded.empty() || !story_.silent_nodes.contains(unrecorded.front()))
      return;
    std::vector<bool> seen(std::min<size_t>(subject_.step->task_count, max_range_members));
    for (const RankPosition& rank : ranks_) {
      if (rank.rank < seen.size()) seen[rank.rank] = true;
    }
    const std::string nodes = format_node_list(unrecorded);
    for (uint32_t rank = 0; rank < seen.size(); ++rank) {
      if (!seen[rank]) ranks_.push_back({rank, nodes, RankStatus::silent});
    }
  }

  void blame(RankStatus status) {
    std::ranges::copy_if(ranks_, std::back_inserter(result_.culprits),
                         [&](const RankPosition& rank) { return rank.status == status; });
  }

  /// By the time that Python or a shell exits, its own stack says nothing of the program.
  void show_told_places(const std::vector<NamedPlace>& places) {
    result_.cause_stack = stacks_.told(places);
    for (RankPosition& rank : ranks_) {
      if (rank.status == RankStatus::failed && rank.exact) rank.threads.front().stack = result_.cause_stack;
    }
  }

  void blame_first_failure() {
    const RankEnd& first = end_.first.front();
    FirstFailure& failure = result_.failure.emplace(failure_by(first, subject_));
    for (const NodeRecording* file : subject_.files) {
      const int64_t later_us = clock_.common(*file, last_time_us(*file)) - first.common_us;
      result_.outlived_us = std::max<uint64_t>(result_.outlived_us, std::max<int64_t>(0, later_us));
    }
    FoundCause found = find_cause(story_, ending_.srun);
    result_.cause = std::move(found.cause);
    result_.sequel = std::move(found.sequel);
    result_.last_line = std::move(found.last_line);
    std::ranges::move(found.problems, std::back_inserter(result_.notes));

    const uint32_t number = first.notice && subject_.by_launcher ? first.notice->rank : first.task;
    const auto is_first = [&](const RankPosition& rank) { return rank.rank == number; };
    if (const auto own = std::ranges::find_if(ranks_, is_first); own != ranks_.end() && own->exact) {
      result_.cause_stack = own->stack();
      failure.uncaught_exception = first.code == SIGABRT && first.kind == EndKind::crash &&
                                   stacks_.is_of_uncaught_exception(own->stack());
    }
    const bool is_pythons_exit =
        first.kind == EndKind::exit && stacks_.is_in_interpreter(result_.cause_stack);
    if (found.places_replace_stack || is_pythons_exit ||
        (!found.places.empty() && !stacks_.has_own_line(result_.cause_stack)))
      show_told_places(found.places);
    blame(RankStatus::failed);
    std::ranges::stable_partition(result_.culprits, is_first);
  }

  void look_for_hang() {
    result_.is_idle = !ranks_.empty() && std::ranges::all_of(ranks_, &RankPosition::is_idle);
    result_.is_server = result_.is_idle && ranks_.front().chain &&
                        ranks_.front().chain->steps.back().waiter.thread.awaits == Blocker::Kind::connection;
    if (!result_.is_idle) result_.hang = judge_hang(ranks_, stacks_, hang_time_);
    if (!result_.hang) {
      result_.worker = latest_worker(ranks_, stacks_);
      result_.progressing = !result_.is_idle && std::ranges::any_of(ranks_, [](const RankPosition& rank) {
        constexpr uint64_t recent_us = 1'000'000;
        return rank.status == RankStatus::alive && !rank.threads.empty() && rank.quiet_us < recent_us &&
               rank.threads.front().state != ThreadState::stopped;
      });
      return;
    }
    result_.culprits = culprits_of_hang(ranks_, stacks_);
  }

  void choose_chain() {
    if (result_.hang && !result_.culprits.empty()) {
      const RankPosition& culprit = result_.culprits.front();
      result_.chain = culprit.chain;
      result_.cause_stack = culprit.chain ? place_of_cause(*culprit.chain) : culprit.stack();
      return;
    }
    const auto stuck = std::ranges::find_if(ranks_, [&](const RankPosition& rank) {
      return rank.chain && rank.chain->is_deadlock &&
             rank.chain->steps.back().waiter.thread.still_us >= 1'000'000;
    });
    if (stuck != ranks_.end() && (end_.teardown || story_.still_running)) result_.chain = stuck->chain;
  }

  void judge_running_hang() {
    const bool waits_for_node =
        !result_.culprits.empty() && result_.culprits.front().status == RankStatus::silent;
    result_.verdict = result_.step_verdict = waits_for_node ? Verdict::node_failure : Verdict::hang;
  }

  const Evidence& evidence_;
  const JobEnding& ending_;
  const StepStory& story_;
  const Subject& subject_;
  const CommonClock& clock_;
  StepEnd end_;
  Duration hang_time_;
  StackTable stacks_;
  MpiEvidence mpi_;
  Diagnosis result_;
  std::vector<RankPosition> ranks_;
  std::map<std::string, std::vector<std::string>> node_notes_;
  uint64_t wanted_memory_bytes_ = 0;  ///< Beyond the limit, on the node that ran out of it.
};

Diagnosis diagnose_recorded(const Evidence& evidence, const JobEnding& ending,
                            const DiagnosisOptions& options) {
  const StepStory& story = ending.story.value();
  const StepEnd& end = story.end;
  const bool began_with_sigkill =
      !end.first.empty() && end.first.front().is_kill() && end.first.front().code == SIGKILL;
  // Whoever sent the first SIGKILL, the trouble of a step that was hung by then is its hang. On a busy node,
  // a signal to all ranks can look like one to the first that dies, so there the hang has to be certain.
  if (end.may_be_teardown || (began_with_sigkill && !story.still_running)) {
    const StepEnd as_teardown{.teardown = end.first.front(), .teardown_signal = SIGKILL};
    Diagnosis diagnosis = Diagnoser(evidence, ending, as_teardown, options).run();
    if (diagnosis.hang && (end.may_be_teardown || !diagnosis.hang->suspected)) return diagnosis;
  }
  return Diagnoser(evidence, ending, end, options).run();
}

Diagnosis diagnose_unprofiled(const Evidence& evidence, const JobEnding& ending) {
  return {.title = ending.job.job,
          .job = ending.job,
          .by_slurm_alone = true,
          .recording_may_come = !evidence.over && !evidence.has_no_collector,
          .account = evidence.account,
          .verdict = ending.job.fate.verdict,
          .step_verdict = ending.job.fate.verdict,
          .still_running = ending.state.is_active(),
          .notes = evidence.notes};
}

}  // namespace

Diagnosis diagnose(const Evidence& evidence, const DiagnosisOptions& options) {
  const JobEnding ending = decide_ending(evidence);
  Diagnosis diagnosis =
      ending.story ? diagnose_recorded(evidence, ending, options) : diagnose_unprofiled(evidence, ending);
  if (ending.story) {
    diagnosis.output_file = output_file_of(*ending.story);
    if (options.names_output && diagnosis.cause)
      diagnosis.output_line = line_in_output(*ending.story, diagnosis.cause->output_line);
  } else {
    diagnosis.cause = cause_of_ending(diagnosis, 0);
  }
  write_headline(diagnosis, options.names_output);
  diagnosis.next_step = remedy_sentence(diagnosis);
  return diagnosis;
}

}  // namespace jobwake
