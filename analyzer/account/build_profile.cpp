#include "analyzer/account/build_profile.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/allocation.hpp"
#include "analyzer/account/costs/cost_ledger.hpp"
#include "analyzer/account/costs/request_ledger.hpp"
#include "analyzer/account/course.hpp"
#include "analyzer/account/coverage.hpp"
#include "analyzer/account/gpu_ledger.hpp"
#include "analyzer/account/members.hpp"
#include "analyzer/account/programs.hpp"
#include "analyzer/account/rankings.hpp"
#include "analyzer/account/steps.hpp"
#include "analyzer/account/thread_time.hpp"
#include "lib/sys/ahead.hpp"

namespace jobwake {
namespace {

/// On a CPU or waiting for one for a twentieth of its life, which is longer than a command takes to start.
bool is_busy(const Thread& thread) {
  constexpr uint64_t least_us = 20'000;
  const uint64_t wanted_us = thread.times.running_us + thread.times.waiting_us;
  return thread.times.running_us > least_us && wanted_us * 20 > thread.times.wall_us();
}

/// A rank has a use for one core even if it only waits.
bool takes_a_core(const Thread& thread, const RankMembers& rank) {
  return is_busy(thread) ||
         (&thread == rank.threads.front() &&
          std::ranges::none_of(rank.threads, [](const Thread* each) { return is_busy(*each); }));
}

void spread_rank_measures(Profile& profile) {
  enum Measure : size_t { peak_rss = activity_count, read, written, count };
  SpreadTable table;
  const auto add = [&](const RankProfile& rank) {
    for (size_t activity = 0; activity < activity_count; ++activity)
      table.add(activity, rank.rank, rank.activity_us[activity]);
    table.add(peak_rss, rank.rank, rank.peak_rss_bytes);
    table.add(read, rank.rank, rank.read_bytes());
    table.add(written, rank.rank, rank.written_bytes());
    profile.cpu_us += rank.times.running_us;
    profile.idle_us += rank.idle_us;
  };
  for (const RankProfile& rank : profile.ranks) add(rank);
  if (profile.launchers.thread_count > 0) add(profile.launchers);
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
    profile_.launchers.rank = no_rank;
    profile_.owner = job.run.files.front().owner;
    file_count_ = job.array_tasks.empty() ? job.run.files.size() : 0;
    for (const Run& task : job.array_tasks) file_count_ += task.files.size();
    for (const Run& task : job.array_tasks) profile_.array_tasks.push_back(add_run(task, job.whole_job));
    profile_.job =
        job.array_tasks.empty() ? add_run(job.run, job.whole_job) : outline_of_array(profile_.array_tasks);

    if (options_.largest_course && !options_.courses) add_largest_ranks_course();
    for (const std::string& problem : symbolizer_.problems()) ledger_.add_gap(problem);
    for (const std::string& note : job.notes()) ledger_.add_gap(note);
    return finish(job.whole_job && !options_.ranks);
  }

 private:
  JobOutline add_run(const Run& run, bool whole_job) {
    JobOutline job = outline_of(run);
    // A script that starts steps is not one of their ranks.
    std::set<std::string> steps_of_ranks;
    for (const StepOutline& step : job.steps) {
      if (!step.has_launched_ranks && (!step.is_script() || job.steps.size() == 1))
        steps_of_ranks.insert(step.id);
    }
    CoreUse cores(whole_job);
    std::map<std::string, uint64_t> ranks_by_step;
    Ahead<ReadRecording> reads(run.files.size(), batch_of_files(run.files.back()), [&](size_t i) {
      return run.files[i].read(options_.courses ? Detail::everything : Detail::core);
    });
    for (const NodeRecording& file : run.files) {
      if (options_.on_progress) options_.on_progress(files_done_++, file_count_);
      cores.add_node(file);
      ranks_by_step[file.step.id] += add_file(file, reads, steps_of_ranks.contains(file.step.id), cores);
    }
    cores.finish(job, profile_.allocation);
    requests_.end_run(job);
    std::ranges::move(mismatches_.take(), std::back_inserter(profile_.mismatches));
    for (const std::string& message : run.unreadable) ledger_.add_damage(message);
    ledger_.end_run(job, ranks_by_step, profile_.coverage);
    return job;
  }

  bool is_wanted(uint32_t rank) const {
    return !options_.ranks || std::binary_search(options_.ranks->begin(), options_.ranks->end(), rank);
  }

  /// Gives the number of its ranks.
  uint64_t add_file(const NodeRecording& file, Ahead<ReadRecording>& reads, bool tasks_are_ranks,
                    CoreUse& cores) {
    ReadRecording read;
    try {
      read = reads.next();
    } catch (const std::runtime_error& error) {
      ledger_.add_damage(error.what());
      return 0;
    }
    if (options_.on_read) options_.on_read(file, read);
    profile_.cost.recording_bytes += file.size_bytes;
    ledger_.add_file(file, read, profile_.coverage, profile_.cost);
    symbolizer_.set_origin(file.path, file.owner);
    ThreadTimeDealer dealer(read.recording, tree_, sums_, profile_.coverage);
    cores.count_sruns(read.recording);
    requests_.add_file(file, read.recording);
    costs_.begin_node(file.step, read.recording, dealer.spots());
    gpu_.add_file(file, read.recording);
    for (const GpuWork& work : read.recording.gpu_work) {
      if (is_wanted(work.rank)) gpu_.add_work(read.recording, work, dealer.node_of(work.path));
    }
    add_mpi_calls(file, read.recording, dealer);
    const std::set<uint32_t> launching = launching_processes(read.recording);
    uint64_t rank_count = 0;
    for (const auto& [number, members] : members_by_rank(read.recording, tasks_are_ranks)) {
      rank_count += number != no_rank;
      for (const Thread* thread : members.threads) {
        if (!launching.contains(thread->process) &&
            (number == no_rank ? is_busy(*thread) : takes_a_core(*thread, members)))
          cores.add_thread(file.step, *thread);
      }
      if (!is_wanted(number)) continue;
      RankProfile& rank =
          number == no_rank
              ? profile_.launchers
              : profile_.ranks.emplace_back(RankProfile{file.step.job, file.step.id, number, file.step.node});
      const Moved moved = describe_rank(members, read.recording, rank);
      costs_.add_rank(members, rank, moved);
      programs_.add(members, read.recording, dealer.deal_rank(members, launching, rank, costs_.step_costs()));
      sums_.end_rank(rank);
      if (number == no_rank) continue;
      if (const auto alone = std::ranges::find(file.singletons, rank.rank, &Singleton::rank);
          alone != file.singletons.end())
        rank.singleton = *alone;
      rank.node_cpus = file.step.allocated_cpus;
      rank.node_memory_bytes = file.step.allocated_memory_mib << 20;
      rank.node_peak_bytes = file.progress.peak_memory_bytes;
      if (options_.courses) rank.course = course_of(read.recording, number, dealer.spots());
      if (!largest_file_ || rank.peak_rss_bytes > profile_.ranks[largest_rank_].peak_rss_bytes) {
        largest_file_ = &file;
        largest_rank_ = profile_.ranks.size() - 1;
      }
    }
    costs_.end_node();
    return rank_count;
  }

  void add_mpi_calls(const NodeRecording& file, const Recording& recording, const ThreadTimeDealer& dealer) {
    const std::string step = without_component(file.step.job) + "." + file.step.id;
    const PlaceOfPath place_of = [&](uint32_t path) {
      return path < first_path ? no_location : tree_.own_line_of(dealer.spots()[path]);
    };
    const PlaceOfPath node_of = [&](uint32_t path) { return dealer.node_of(path); };
    for (const MpiProcess& process : recording.mpi_processes) {
      mismatches_.add(process, step, place_of);
      const uint32_t rank = process.communicators.front().rank;
      if (is_wanted(rank)) call_sites_.add(process, step, rank, place_of, node_of);
    }
  }

  /// Timelines are slow to decode, and this one is enough to show growing memory.
  void add_largest_ranks_course() {
    if (!largest_file_) return;
    try {
      const Recording recording = largest_file_->read(Detail::everything).recording;
      RankProfile& rank = profile_.ranks[largest_rank_];
      rank.course = course_of(recording, rank.rank, tree_.add_paths(recording));
    } catch (const std::runtime_error& error) {
      ledger_.add_damage(error.what());
    }
  }

  Profile finish(bool is_whole) {
    std::ranges::sort(profile_.ranks, [](const RankProfile& a, const RankProfile& b) {
      const auto order = [](const RankProfile& each) {
        const std::string_view task = std::string_view(each.job).substr(0, each.job.find('+'));
        return std::tuple(task.size(), task, each.step.size(), std::string_view(each.step), each.rank);
      };
      return order(a) < order(b);
    });
    for_each_step(profile_, find_gpu_waits_for_ranks);
    profile_.nodes = tree_.take_nodes(sums_.node_totals.finish(tree_.node_count(), profile_.ranks.size()));
    profile_.spots = tree_.spots();
    profile_.names = symbolizer_.take_names();
    spread_rank_measures(profile_);
    profile_.functions = rank_functions(profile_, tree_, sums_);
    profile_.hottest = find_hottest(profile_);
    profile_.programs = programs_.take();
    profile_.mpi = call_sites_.take();
    profile_.blocking_places = rank_blocking_places(profile_, &CallNode::self_other_us);
    profile_.idle_places = rank_blocking_places(profile_, &CallNode::self_idle_us);
    gpu_.finish(profile_, options_.read_dwarf, ledger_);
    ledger_.finish(profile_.coverage);
    costs_.finish(profile_);
    requests_.finish(is_whole, profile_);

    return std::move(profile_);
  }

  const ProfileOptions& options_;
  Profile profile_;
  Symbolizer symbolizer_;
  CallTree tree_{symbolizer_};
  TreeSums sums_{tree_, options_.spot_times};
  CoverageLedger ledger_;
  GpuLedger gpu_;
  ProgramLedger programs_;
  CostLedger costs_{tree_};
  RequestLedger requests_;
  CallSiteLedger call_sites_;
  MismatchFinder mismatches_;
  size_t file_count_ = 0;
  size_t files_done_ = 0;
  const NodeRecording* largest_file_ = nullptr;  ///< That of the rank with the most memory.
  size_t largest_rank_ = 0;
};

}  // namespace

Profile build_profile(const FoundJob& job, const ProfileOptions& options) {
  return ProfileBuilder(options).build(job);
}

}  // namespace jobwake
