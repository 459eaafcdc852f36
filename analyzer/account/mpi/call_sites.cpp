#include "analyzer/account/mpi/call_sites.hpp"

#include <algorithm>

#include "analyzer/format/amounts.hpp"

namespace jobwake {
namespace {

/// Up to the first, a network's latency outweighs its bandwidth, and from the second on it is the other way
/// round.
constexpr double most_small_bytes = 8 << 10;
constexpr double least_large_bytes = 128 << 10;
/// A small message that takes longer has waited for something else.
constexpr double longest_small_us = 5000;

bool is_blocking_collective(const MpiFunction& function) {
  return function.is_collective() && !function.has('q');
}

bool has_known_size(const MpiFunction& function, uint64_t bytes) {
  return function.has_size() ? bytes > 0 : std::string_view(function.name) == "Barrier";
}

/// Where a small collective call is quick for the rank that comes last, no network makes it this much slower
/// at other times. The ranks' work shows little of such waits if they come only once in many steps.
double evident_wait_us(const MpiSite& site) {
  constexpr double least_factor = 100;
  constexpr double least_wait_us = 1000;
  const MpiFunction& function = mpi_function(site.function);
  if (!is_blocking_collective(function) || !has_known_size(function, site.bytes) ||
      ratio(site.bytes, site.count) > most_small_bytes || site.late_count == 0 ||
      site.late_count >= site.count || site.late_ns > site.time_ns)
    return 0;
  const uint64_t slow_count = site.count - site.late_count;
  const double quick_us = ratio(site.late_ns, site.late_count) / 1000;
  const double slow_us = ratio(site.time_ns - site.late_ns, slow_count) / 1000;
  if (slow_us < std::max(least_wait_us, least_factor * quick_us)) return 0;
  return (slow_us - quick_us) * static_cast<double>(slow_count);
}

/// Calls of one kind, which is either one collective call or all messages together.
struct Transfers {
  uint64_t count = 0;
  uint64_t bytes = 0;
  double time_us = 0;

  void add_to(StepInMpi& step) const {
    step.transfer_us += time_us;
    if (count == 0) return;
    if (ratio(bytes, count) >= least_large_bytes) {
      step.large_us += time_us;
      step.large_count += count;
      step.large_bytes += bytes;
    } else if (ratio(bytes, count) <= most_small_bytes &&
               time_us <= longest_small_us * static_cast<double>(count)) {
      step.small_us += time_us;
      step.small_count += count;
      step.small_bytes += bytes;
    }
  }
};

}  // namespace

void CallSiteLedger::add(const MpiProcess& process, const std::string& step_name, uint32_t rank,
                         const PlaceOfPath& place_of, const PlaceOfPath& node_of) {
  Step& step = steps_[step_name];
  double& ranks_time_us = step.time_by_rank_us[rank];
  for (const MpiSite& site : process.sites) {
    if (site.count == 0 || mpi_function(site.function).role == MpiRole::finalize) continue;
    const uint32_t location = place_of(site.path);
    Sums& sums = step.sites[{site.function, location, site.size_class}];
    const double time_us = static_cast<double>(site.time_ns) / 1000;
    sums.all = {site.function, location, sums.all.count + site.count, sums.all.bytes + site.bytes,
                sums.all.time_us + time_us};
    ranks_time_us += time_us;
    step.evident_wait_us += evident_wait_us(site);
    const double late_us = ratio(site.late_ns, site.late_count) / 1000;
    if (site.late_count > 0 && (sums.least_late_us < 0 || late_us < sums.least_late_us))
      sums.least_late_us = late_us;
  }
  step.extra_work_us += static_cast<double>(process.extra_work_us);
  const auto add_lateness = [&](const PathAmounts& paths, double sign) {
    for (size_t i = 0; i < paths.size(); ++i)
      step.result.lateness_us[node_of(paths.paths[i])] += sign * static_cast<double>(paths.amounts[i]);
  };
  add_lateness(process.more_when_late_us, 1);
  add_lateness(process.less_when_late_us, -1);
}

void CallSiteLedger::divide_time(Step& step) {
  double all_us = 0;
  double seeming_wait_us = 0;
  for (auto& [key, sums] : step.sites) {
    MpiCallSite& site = sums.all;
    site.wait_us =
        std::max(0.0, site.time_us - std::max(0.0, sums.least_late_us) * static_cast<double>(site.count));
    all_us += site.time_us;
    seeming_wait_us += site.wait_us;
  }
  double least_us = all_us;
  for (const auto& [rank, time_us] : step.time_by_rank_us) least_us = std::min(least_us, time_us);
  const auto rank_count = static_cast<double>(step.time_by_rank_us.size());
  const double steady_wait_us = all_us - least_us * rank_count;
  // One rank's extra work holds up all ranks at most.
  const double explained_us = steady_wait_us + step.extra_work_us * rank_count;
  const double wait_us = std::min(seeming_wait_us, std::max(explained_us, step.evident_wait_us));
  for (auto& [key, sums] : step.sites) sums.all.wait_us *= wait_us / std::max(1.0, seeming_wait_us);
  step.result.moving_wait_us = std::max(0.0, wait_us - steady_wait_us) / rank_count;
  step.result.moving_share = std::min(1.0, step.result.moving_wait_us / std::max(1.0, least_us));
}

/// Only the sender knows a message's size, and its time may go to any call that waits for it.
void CallSiteLedger::classify_sizes(Step& step) {
  Transfers messages;
  for (const auto& [key, sums] : step.sites) {
    const MpiCallSite& site = sums.all;
    const MpiFunction& function = mpi_function(site.function);
    const double time_us = site.time_us - site.wait_us;
    if (is_blocking_collective(function)) {
      Transfers{has_known_size(function, site.bytes) ? site.count : 0, site.bytes, time_us}.add_to(
          step.result);
      continue;
    }
    messages.time_us += time_us;
    if (!function.has('t')) continue;
    messages.count += site.count;
    messages.bytes += site.bytes;
  }
  messages.add_to(step.result);
}

MpiProfile CallSiteLedger::take() {
  MpiProfile profile;
  std::map<std::pair<uint32_t, uint32_t>, MpiCallSite> sites;
  for (auto& [name, step] : steps_) {
    divide_time(step);
    classify_sizes(step);
    for (const auto& [key, sums] : step.sites) {
      const MpiCallSite& part = sums.all;
      MpiCallSite& sum = sites[{part.function, part.location}];
      sum = {part.function,
             part.location,
             sum.count + part.count,
             sum.bytes + part.bytes,
             sum.time_us + part.time_us,
             sum.wait_us + part.wait_us};
    }
    profile.steps[name] = std::move(step.result);
  }
  for (const auto& [key, site] : sites) profile.call_sites.push_back(site);
  std::ranges::stable_sort(profile.call_sites, std::greater(), &MpiCallSite::time_us);
  return profile;
}

}  // namespace jobwake
