#include "analyzer/account/thread_time.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "analyzer/account/overlaps.hpp"
#include "analyzer/format/amounts.hpp"

namespace jobwake {
namespace {

/// Such as the progress threads of MPI and CUDA: not the first of its process, and hardly ever on a CPU.
bool is_helper(const Thread& thread) {
  return !thread.main && thread.times.running_us * 20 < thread.times.wall_us();
}

bool is_idle(const Wait& wait, Activity activity, bool in_helper, bool has_children) {
  // The children are recorded themselves. timeout, csh and zsh wait for theirs by a signal.
  if (wait.kind == WaitKind::child || (has_children && wait.kind == WaitKind::signal)) return true;
  // An OpenMP worker without work and a thread that writes files are of interest. Older recordings do not
  // tell the read of a file from that of a pipe.
  return in_helper && activity != Activity::openmp_wait &&
         (activity != Activity::io || wait.kind == WaitKind::read);
}

/// Those whose descendants have several times their CPU time, as a pool's parent and a workflow's driver do.
std::set<uint32_t> supervising_processes(const RankMembers& members) {
  if (members.processes.size() < 2) return {};
  std::map<uint32_t, uint64_t> own_us;
  std::map<uint32_t, uint64_t> descendants_us;
  for (const Thread* thread : members.threads) own_us[thread->process] += thread->times.running_us;
  std::set<uint32_t> supervising;
  // Children come after their parents.
  for (auto each = members.processes.rbegin(); each != members.processes.rend(); ++each) {
    const uint32_t id = (*each)->id;
    descendants_us[(*each)->parent] += own_us[id] + descendants_us[id];
    if (descendants_us[id] > 3 * own_us[id]) supervising.insert(id);
  }
  return supervising;
}

/// By process, the least CPU time of a thread that does a part of its work. Threads that take turns may each
/// run too little to be told from helpers otherwise.
std::map<uint32_t, uint64_t> least_working_times(const RankMembers& members) {
  std::map<uint32_t, uint64_t> least_us;
  for (const Thread* thread : members.threads)
    least_us[thread->process] = std::max(least_us[thread->process], thread->times.running_us / 20);
  return least_us;
}

}  // namespace

ThreadTimeDealer::ThreadTimeDealer(const Recording& recording, CallTree& tree, TreeSums& sums,
                                   Coverage& coverage)
    : recording_(recording),
      tree_(tree),
      sums_(sums),
      coverage_(coverage),
      spots_(tree.add_paths(recording)) {
  for (const Process& process : recording.processes) parents_.insert(process.parent);
}

void ThreadTimeDealer::add_holdup(uint32_t spot, uint64_t time_us, TimeKind kind) {
  const Holdup holdup = tree_.traits(tree_.spot(spot).node).holdup;
  if (holdup == Holdup::none || !costs_) return;
  is_loader_worker_ |= holdup == Holdup::loader_worker;
  HoldupTimes& times = costs_->holdups[holdup];
  (kind == TimeKind::cpu ? times.running_us : times.blocked_us)[spot] += static_cast<double>(time_us);
  if (kind == TimeKind::idle) times.idle_us += static_cast<double>(time_us);
}

void ThreadTimeDealer::add(uint32_t spot_id, uint64_t time_us, TimeKind kind, RankProfile& rank) {
  add_holdup(spot_id, time_us, kind);
  sums_.add({spot_id, kind, time_us});
  Spot& spot = tree_.spot(spot_id);
  rank.has_gpu_collectives |= tree_.traits(spot.node).meanings.has(Meaning::gpu_collectives);
  if (kind == TimeKind::idle) {
    spot.idle_us += time_us;
    rank.idle_us += time_us;
    return;
  }
  (kind == TimeKind::cpu ? spot.cpu_us : spot.other_us) += time_us;
  const NodeTraits& traits = tree_.traits(spot.node);
  rank.activity_us[static_cast<size_t>(traits.activity)] += time_us;
  if (traits.activity == Activity::mpi && serves(spot.node)) rank.transport_us += time_us;
  if (traits.activity == Activity::cuda && traits.meanings.has(Meaning::gpu_wait))
    rank.gpu_wait_us += time_us;
}

uint64_t ThreadTimeDealer::deal_samples(const PathAmounts& samples, uint64_t running_us, RankProfile& rank) {
  const uint64_t count = std::accumulate(samples.amounts.begin(), samples.amounts.end(), uint64_t{0});
  coverage_.samples += count;
  // A sample stands for one period, but the samples never claim more than the kernel has counted.
  const double period_us =
      static_cast<double>(recording_.progress.value_or(Progress()).sample_period_ns) / 1000;
  const double sample_us = std::min(period_us, ratio(running_us, count));
  uint64_t dealt_us = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    const uint32_t spot = spots_[samples.paths[i]];
    if (tree_.traits(tree_.spot(spot).node).complete) coverage_.complete_samples += samples.amounts[i];
    const auto time_us = static_cast<uint64_t>(sample_us * static_cast<double>(samples.amounts[i]));
    add(spot, time_us, TimeKind::cpu, rank);
    dealt_us += time_us;
  }
  return dealt_us;
}

uint64_t ThreadTimeDealer::deal_blocked(const PathAmounts& blocked_us, const Thread& thread, Part part,
                                        RankProfile& rank, uint64_t& pipe_wait_us) {
  const bool helper = is_helper(thread);
  const bool has_children = parents_.contains(thread.process);
  uint64_t dealt_us = 0;
  for (size_t i = 0; i < blocked_us.size(); ++i) {
    uint32_t spot = spots_[blocked_us.paths[i]];
    // Damage may have taken the path.
    if (!tree_.function_of(tree_.spot(spot).node).wait) spot = tree_.pathless_spot(Activity::other_blocking);
    const uint32_t node = tree_.spot(spot).node;
    const Activity activity = tree_.traits(node).activity;
    const bool is_on_inner_pipe = activity == Activity::pipe && part.has_company;
    const bool is_for_children =
        part.supervises && (activity == Activity::other_blocking || activity == Activity::socket);
    const bool idle = part.launches || is_on_inner_pipe || is_for_children || serves(node) ||
                      tree_.traits(node).meanings.has(Meaning::launch) ||
                      is_idle(tree_.function_of(node).wait, activity, helper, has_children);
    if (is_on_inner_pipe && !part.launches && thread.main) pipe_wait_us += blocked_us.amounts[i];
    add(spot, blocked_us.amounts[i], idle ? TimeKind::idle : TimeKind::off_cpu, rank);
    dealt_us += blocked_us.amounts[i];
  }
  return dealt_us;
}

void ThreadTimeDealer::deal_rest(const RankMembers& members, RankProfile& rank) {
  std::map<uint32_t, uint64_t> rest_us;
  for (const Process* process : members.processes) {
    if (process->cpu_us > 0) rest_us[process->id] = process->cpu_us;
  }
  for (const Thread* thread : members.threads) {
    const auto rest = rest_us.find(thread->process);
    if (rest != rest_us.end()) rest->second -= std::min(rest->second, thread->times.running_us);
  }
  for (const auto& [process, time_us] : rest_us) {
    add(tree_.pathless_spot(Activity::unsampled), time_us, TimeKind::cpu, rank);
    rank.times.running_us += time_us;
  }
}

uint64_t ThreadTimeDealer::deal(const Thread& thread, Part part, RankProfile& rank) {
  is_main_thread_ = thread.main;
  uint64_t pipe_wait_us = 0;
  ThreadTimes left = thread.times;
  if (const ThreadWeights* weights = weights_of(recording_, thread)) {
    left.running_us -= std::min(left.running_us, deal_samples(weights->samples, left.running_us, rank));
    left.blocked_us -=
        std::min(left.blocked_us, deal_blocked(weights->blocked_us, thread, part, rank, pipe_wait_us));
  }
  const TimeKind asleep =
      is_helper(thread) || part.launches || part.supervises ? TimeKind::idle : TimeKind::off_cpu;
  add(tree_.pathless_spot(Activity::unsampled), left.running_us, TimeKind::cpu, rank);
  add(tree_.pathless_spot(Activity::cpu_wait), left.waiting_us, TimeKind::off_cpu, rank);
  add(tree_.pathless_spot(Activity::other_blocking), left.blocked_us, asleep, rank);
  add(tree_.pathless_spot(Activity::unobserved), left.unobserved_us, asleep, rank);
  return pipe_wait_us;
}

std::map<uint32_t, uint64_t> ThreadTimeDealer::deal_rank(const RankMembers& members,
                                                         const std::set<uint32_t>& launching,
                                                         RankProfile& rank, StepCosts& costs) {
  const std::set<uint32_t> supervising = supervising_processes(members);
  const std::map<uint32_t, uint64_t> least_working_us = least_working_times(members);
  Overlaps loader_workers;
  std::map<uint32_t, uint64_t> pipe_wait_us;
  for (const Thread* thread : members.threads) {
    const Part part{launching.contains(thread->process), members.processes.size() > 1,
                    supervising.contains(thread->process)};
    const bool works = thread->main || thread->times.running_us >= least_working_us.at(thread->process);
    costs_ = works && !part.launches && rank.rank != no_rank ? &costs : nullptr;
    if (const uint64_t wait_us = deal(*thread, part, rank); wait_us > 0)
      pipe_wait_us[thread->process] += wait_us;
    if (std::exchange(is_loader_worker_, false) && thread->folded == 0)
      loader_workers.add(thread->started_us, thread->times.wall_us());
  }
  costs.loader_workers = std::max(costs.loader_workers, static_cast<uint32_t>(loader_workers.most()));
  deal_rest(members, rank);
  return pipe_wait_us;
}

}  // namespace jobwake
