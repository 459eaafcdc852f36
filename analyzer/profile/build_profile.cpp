#include "analyzer/profile/build_profile.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/profile/coverage.hpp"
#include "analyzer/profile/findings.hpp"
#include "analyzer/profile/rankings.hpp"
#include "analyzer/profile/thread_time.hpp"

namespace jobwake {
namespace {

struct RankMembers {
  std::vector<const Process*> processes;
  std::vector<const Thread*> threads;
};

std::map<uint32_t, RankMembers> members_by_rank(const Recording& recording) {
  std::map<uint32_t, RankMembers> ranks;
  std::unordered_map<uint32_t, RankMembers*> by_process;
  for (const Process& process : recording.processes)
    (by_process[process.id] = &ranks[process.rank])->processes.push_back(&process);
  for (const Thread& thread : recording.threads) {
    if (const auto found = by_process.find(thread.process); found != by_process.end())
      found->second->threads.push_back(&thread);
  }
  std::erase_if(ranks, [](const auto& entry) { return entry.second.threads.empty(); });
  return ranks;
}

RankProfile describe_rank(const Step& step, uint32_t number, const RankMembers& members,
                          const Recording& recording) {
  RankProfile rank{step.id, number, step.node};
  for (const Process* process : members.processes) {
    rank.process_count += uint64_t{1} + process->folded;
    rank.peak_rss_bytes = std::max(rank.peak_rss_bytes, process->peak_rss_bytes);
  }
  for (const Thread* thread : members.threads) {
    rank.thread_count += uint64_t{1} + thread->folded;
    rank.read_bytes += thread->read_bytes;
    rank.written_bytes += thread->written_bytes;
    rank.times += thread->times;
    rank.cpus.insert(rank.cpus.end(), thread->cpus.begin(), thread->cpus.end());
  }
  const uint32_t task_id = members.processes.front()->task;
  for (const Task& task : recording.tasks) {
    if (task.id == task_id && rank.cpus.empty()) rank.cpus = task.cpus;
  }
  std::sort(rank.cpus.begin(), rank.cpus.end());
  rank.cpus.erase(std::unique(rank.cpus.begin(), rank.cpus.end()), rank.cpus.end());
  for (const TaskExit& exit : recording.exits) {
    if (exit.task == task_id) rank.ending = Ending::of_wait_status(exit.wait_status);
  }
  return rank;
}

void spread_rank_measures(Profile& profile) {
  enum Measure : size_t { peak_rss = activity_count, read, written, count };
  SpreadTable table;
  for (const RankProfile& rank : profile.ranks) {
    for (size_t activity = 0; activity < activity_count; ++activity)
      table.add(activity, rank.rank, rank.activity_us[activity]);
    table.add(peak_rss, rank.rank, rank.peak_rss_bytes);
    table.add(read, rank.rank, rank.read_bytes);
    table.add(written, rank.rank, rank.written_bytes);
    profile.cpu_us += rank.times.running_us;
    profile.idle_us += rank.idle_us;
  }
  const std::vector<Spread> spreads = table.finish(count, profile.ranks.size());
  std::copy_n(spreads.begin(), activity_count, profile.activity_us.begin());
  profile.peak_rss_bytes = spreads[peak_rss];
  profile.read_bytes = spreads[read];
  profile.written_bytes = spreads[written];
}

class ProfileBuilder {
 public:
  explicit ProfileBuilder(const ProfileOptions& options)
      : options_(options), symbolizer_(options.read_dwarf) {}

  Profile build(const FoundJob& job) {
    profile_.job = outline_of(job.run);
    const std::vector<StepOutline> steps = profiled_steps();
    const bool skip_script = steps.size() < profile_.job.steps.size();
    for (const NodeRecording& file : job.run.files) {
      if (!skip_script || !is_script(file.step.id)) add_file(file);
    }
    for (const std::string& message : job.run.unreadable) ledger_.add_gap(message);
    for (const std::string& problem : symbolizer_.problems()) ledger_.add_gap(problem);
    if (job.run_count > 1) {
      ledger_.add_gap(fmt::format("this is run {} of {} under that name; choose another with --run N",
                                  job.run_number, job.run_count));
    }
    ledger_.finish(steps, profile_.coverage);
    return finish();
  }

 private:
  static bool is_script(const std::string& step) { return step == "batch" || step == "interactive"; }

  /// A script that starts steps is not one of their ranks.
  std::vector<StepOutline> profiled_steps() {
    std::vector<StepOutline> steps = profile_.job.steps;
    const auto script =
        std::find_if(steps.begin(), steps.end(), [](const StepOutline& step) { return is_script(step.id); });
    if (script != steps.end() && steps.size() > 1) {
      ledger_.add_gap(fmt::format("the job's script is left out; it is in the report of {}.{}",
                                  profile_.job.job, script->id));
      steps.erase(script);
    }
    return steps;
  }

  void add_file(const NodeRecording& file) {
    ReadRecording read;
    try {
      const OpenFile opened = open_regular(file.path, O_NOFOLLOW);
      read = read_recording(opened, file.path, Detail::core);
      profile_.cost.recording_bytes += opened.status.st_size;
    } catch (const std::runtime_error& error) {
      return ledger_.add_gap(error.what());
    }
    ledger_.add_file(file, read, profile_.coverage, profile_.cost);
    ThreadTimeDealer dealer(read.recording, tree_, sums_, profile_.coverage);
    for (const auto& [number, members] : members_by_rank(read.recording)) {
      ++profile_.coverage.ranks_recorded;
      if (options_.ranks && !std::binary_search(options_.ranks->begin(), options_.ranks->end(), number))
        continue;
      RankProfile& rank =
          profile_.ranks.emplace_back(describe_rank(file.step, number, members, read.recording));
      for (const Thread* thread : members.threads) dealer.deal(*thread, rank);
      sums_.end_rank(number);
    }
  }

  Profile finish() {
    std::sort(profile_.ranks.begin(), profile_.ranks.end(), [](const RankProfile& a, const RankProfile& b) {
      return std::tuple(a.step.size(), std::string_view(a.step), a.rank) <
             std::tuple(b.step.size(), std::string_view(b.step), b.rank);
    });
    profile_.nodes = tree_.take_nodes(sums_.node_totals.finish(tree_.node_count(), profile_.ranks.size()));
    profile_.names = symbolizer_.take_names();
    spread_rank_measures(profile_);
    profile_.functions = rank_functions(profile_, tree_, sums_);
    profile_.blocking_places = rank_blocking_places(profile_, &CallNode::self_other_us);
    profile_.idle_places = rank_blocking_places(profile_, &CallNode::self_idle_us);
    profile_.findings = find_findings(profile_);
    return std::move(profile_);
  }

  const ProfileOptions& options_;
  Profile profile_;
  Symbolizer symbolizer_;
  CallTree tree_{symbolizer_};
  TreeSums sums_{tree_};
  CoverageLedger ledger_;
};

}  // namespace

Profile build_profile(const FoundJob& job, const ProfileOptions& options) {
  return ProfileBuilder(options).build(job);
}

}  // namespace jobwake
