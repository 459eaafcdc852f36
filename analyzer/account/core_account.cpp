#include "analyzer/account/core_account.hpp"

#include <algorithm>
#include <span>

#include "analyzer/account/profile.hpp"
#include "analyzer/account/steps.hpp"

namespace jobwake {
namespace {

using Wanted = ByCorePart<double>;

double mpi_us_of(const RankProfile& rank) { return static_cast<double>(rank.time_in(Activity::mpi)); }

/// The ranks with the least time in MPI wait for no one, so theirs is what communication takes.
double communication_us(std::span<const RankProfile> step) {
  double sum_us = 0;
  for (const RankProfile& rank : step) sum_us += mpi_us_of(rank);
  const double least_us = mpi_us_of(*std::ranges::min_element(step, {}, mpi_us_of));
  const double bound_us = std::max(least_us, (least_us + sum_us / static_cast<double>(step.size())) / 2);
  double busiest_us = 0;
  double count = 0;
  for (const RankProfile& rank : step) {
    if (mpi_us_of(rank) > bound_us) continue;
    busiest_us += mpi_us_of(rank);
    ++count;
  }
  return std::min(sum_us, busiest_us / count * static_cast<double>(step.size()));
}

double communication_us(const Profile& profile) {
  double sum_us = 0;
  for_each_step(profile, [&](std::span<const RankProfile> step) {
    double step_us = communication_us(step);
    if (const auto calls = profile.mpi.steps.find(step.front().step_name()); calls != profile.mpi.steps.end())
      step_us -= calls->second.moving_part_of(step_us / static_cast<double>(step.size())) *
                 static_cast<double>(step.size());
    sum_us += step_us;
  });
  return sum_us;
}

/// The threads' time, which may be more than the cores had.
Wanted time_of_threads(const Profile& profile) {
  const auto time_in = [&](std::initializer_list<Activity> activities) {
    double sum_us = 0;
    for (const Activity activity : activities) {
      sum_us += static_cast<double>(profile.launchers.time_in(activity));
      for (const RankProfile& rank : profile.ranks) sum_us += static_cast<double>(rank.time_in(activity));
    }
    return sum_us;
  };
  Wanted wanted;
  const double in_mpi_us = communication_us(profile);
  wanted[CorePart::work] = time_in({Activity::compute, Activity::unsampled, Activity::cuda});
  wanted[CorePart::communication] = in_mpi_us + time_in({Activity::socket});
  wanted[CorePart::waiting] = std::max(0.0, time_in({Activity::mpi}) - in_mpi_us);
  for (const RankProfile& rank : profile.ranks) {
    wanted[CorePart::work] -= static_cast<double>(rank.gpu_wait_for_ranks_us);
    wanted[CorePart::waiting] += static_cast<double>(rank.gpu_wait_for_ranks_us);
  }
  wanted[CorePart::io] = time_in({Activity::io});
  wanted[CorePart::cpu_wait] = time_in({Activity::cpu_wait});
  wanted[CorePart::unknown] = time_in({Activity::unobserved});
  // To fill and empty a pipe is part of a pipeline's work.
  for (const CallNode& node : profile.nodes) {
    if (node.activity == Activity::pipe || node.activity == Activity::terminal)
      wanted[CorePart::work] += static_cast<double>(node.self_cpu_us);
  }
  return wanted;
}

/// While a job stands still its ranks spin in MPI, which then is neither waiting nor communication.
void take_standstill_from_mpi(const Profile& profile, double still_share, Wanted& wanted) {
  const double still_us = still_share * static_cast<double>(profile.job.elapsed_us);
  const double mpi_us = wanted[CorePart::waiting] + wanted[CorePart::communication];
  const double kept = mpi_us > 0 ? std::max(0.0, 1 - still_us * profile.job.task_count / mpi_us) : 0;
  wanted[CorePart::waiting] *= kept;
  wanted[CorePart::communication] *= kept;
}

}  // namespace

const CorePartWords& words_for(CorePart part) {
  static constexpr std::array<CorePartWords, core_part_count> words{{
      {"work", "useful work", "compute"},
      {"waiting", "waiting for other ranks", "mpi"},
      {"communication", "communication", "socket"},
      {"io", "I/O", "io"},
      {"cpu_wait", "waiting for a CPU", "cpu_wait"},
      {"idle", "idle", "other_blocking"},
      {"hung", "hung", "openmp_wait"},
      {"paused", "suspended or held", "terminal"},
      {"unknown", "unknown", "unobserved"},
  }};
  return words[static_cast<size_t>(part)];
}

std::optional<ParallelEfficiency> parallel_efficiency_of(const Profile& profile) {
  double useful_us = 0;
  double most_useful_us = 0;
  double run_us = 0;
  for_each_step(profile, [&](std::span<const RankProfile> step) {
    if (step.size() < 2 ||
        std::ranges::none_of(step, [](const RankProfile& rank) { return mpi_us_of(rank) > 0; }))
      return;
    const auto count = static_cast<double>(step.size());
    for (const RankProfile& rank : step) useful_us += rank.work_us();
    const double most_us = std::ranges::max_element(step, {}, &RankProfile::work_us)->work_us();
    most_useful_us += count * most_us;
    run_us +=
        count * std::max(most_us, static_cast<double>(
                                      std::ranges::max_element(step, {}, &RankProfile::wall_us)->wall_us));
  });
  if (most_useful_us <= 0) return std::nullopt;
  return ParallelEfficiency{useful_us / most_useful_us, most_useful_us / run_us};
}

CoreAccount account_of(const Profile& profile) {
  using enum CorePart;
  const auto all_us = static_cast<double>(profile.core_us());
  const Allocation& given = profile.allocation;
  const double paused_share = std::min(1.0, ratio(given.paused_core_us, given.core_us));
  const double hung_share = std::min(1 - paused_share, ratio(profile.demise.hung_us, profile.job.elapsed_us));
  Wanted wanted = time_of_threads(profile);
  take_standstill_from_mpi(profile, paused_share + hung_share, wanted);

  CoreAccount account;
  uint64_t left_us = profile.core_us();
  const auto grant = [&](CorePart part, double time_us) {
    const uint64_t granted_us =
        time_us >= static_cast<double>(left_us) ? left_us : static_cast<uint64_t>(std::max(0.0, time_us));
    account[part] += granted_us;
    left_us -= granted_us;
  };
  grant(paused, paused_share * all_us);
  grant(hung, hung_share * all_us);
  // A busy thread uses all hardware threads of its core, and ranks that are not bound can use more than they
  // were given.
  const auto room_us = static_cast<double>(left_us);
  const double running_us = wanted[work] + wanted[waiting] + wanted[communication];
  const double spread = std::clamp(room_us / std::max(1.0, running_us + wanted[io] + wanted[cpu_wait]), 1.0,
                                   static_cast<double>(given.threads_per_core));
  const double scale = std::min(spread, room_us / std::max(1.0, running_us));
  for (const CorePart part : {work, waiting, communication}) grant(part, wanted[part] * scale);
  // A thread's wait costs only a core that no other thread uses meanwhile.
  for (const CorePart part : {io, cpu_wait}) grant(part, wanted[part] * spread);
  grant(unknown, wanted[unknown] + static_cast<double>(given.unseen_core_us));
  account[idle] = left_us;
  return account;
}

}  // namespace jobwake
