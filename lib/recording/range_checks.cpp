// The checks that keep a recording's ids and sizes in range.

#include <algorithm>
#include <functional>
#include <map>

#include "lib/recording/record_checks.hpp"

namespace jobwake {
namespace {

/// The roots are there even if no part had them.
bool has_path(const Recording& whole, uint32_t path) {
  return path < std::max(first_path, whole.paths.size());
}

void mark_if_lost(const Recording& whole, uint32_t& path) {
  if (!has_path(whole, path)) path = incomplete_root;
}

void keep_latest_amounts(const Recording& whole, PathAmounts& table) {
  table.amounts.resize(table.size());
  const bool ascending = std::ranges::adjacent_find(table.paths, std::greater_equal()) == table.paths.end();
  if (ascending && (table.paths.empty() || has_path(whole, table.paths.back()))) return;
  std::map<uint32_t, uint64_t> latest;
  for (size_t i = 0; i < table.size(); ++i) {
    if (has_path(whole, table.paths[i])) latest[table.paths[i]] = table.amounts[i];
  }
  table = {};
  for (const auto& [path, amount] : latest) table.add(path, amount);
}

/// Its limits are above those of the rank library.
bool is_in_range(const MpiCommunicator& communicator, size_t site_count) {
  constexpr size_t most_entries = 1024;
  constexpr size_t most_recent_messages = 4;
  const CollectiveHistory& history = communicator.history;
  const auto is_sound = [&](const CollectiveCall& call) { return call.site < site_count; };
  return communicator.rank < communicator.size &&
         (communicator.id == world_communicator || communicator.site < site_count) &&
         history.variants.size() + history.recent.size() == communicator.serials.size() &&
         communicator.serials.size() <= most_entries && communicator.flows.size() <= most_entries &&
         std::ranges::all_of(history.recent, is_sound) &&
         std::ranges::all_of(history.variants, is_sound, &CollectiveVariant::first) &&
         std::ranges::all_of(communicator.flows, [](const MessageFlow& flow) {
           return flow.recent.size() <= most_recent_messages;
         });
}

bool is_in_range(const MpiProcess& process) {
  constexpr size_t most_entries = 256;
  const size_t site_count = process.sites.size();
  return !process.communicators.empty() && process.communicators.size() <= most_entries &&
         process.communicators.front().id == world_communicator &&
         (process.stage == MpiStage::running || process.finalize_site < site_count) &&
         (!process.blocked ||
          (process.blocked->site < site_count && process.blocked->awaited.size() <= most_entries)) &&
         process.more_when_late_us.amounts.size() == process.more_when_late_us.size() &&
         process.less_when_late_us.amounts.size() == process.less_when_late_us.size() &&
         std::ranges::all_of(process.communicators,
                             [&](const MpiCommunicator& each) { return is_in_range(each, site_count); });
}

}  // namespace

bool are_sites_sound(const Recording& part) {
  const Sites& sites = part.sites;
  return sites.addresses.size() == sites.size() && sites.offsets.size() == sites.size() &&
         uint64_t{sites.first} + sites.size() <= max_table_rows;
}

bool are_paths_sound(const Recording& part) {
  const Paths& paths = part.paths;
  return paths.parent_distances.size() == paths.size() &&
         uint64_t{paths.first} + paths.size() <= max_table_rows;
}

bool are_weights_sound(const Recording& part) {
  return std::ranges::all_of(part.weights, [](const ThreadWeights& weights) {
    return weights.samples.amounts.size() == weights.samples.size() &&
           weights.blocked_us.amounts.size() == weights.blocked_us.size();
  });
}

bool are_timelines_sound(const Recording& part) {
  return std::ranges::all_of(part.timelines, [](const Timeline& timeline) {
    return timeline.first + timeline.buckets.size() <= max_timeline_buckets;
  });
}

void repair_failures(Recording& whole) {
  for (Failure& failure : whole.failures) mark_if_lost(whole, failure.path);
}

void repair_threads(Recording& whole) {
  for (Thread& thread : whole.threads) {
    for (Standing& standing : thread.standings) {
      mark_if_lost(whole, standing.path);
      if (standing.state > ThreadState::stopped) standing.state = ThreadState::running;
      if (standing.awaited.kind > Blocker::Kind::terminal ||
          standing.awaited.threads.size() > max_awaited_threads)
        standing.awaited = {};
    }
  }
}

void repair_sites(Recording& whole) {
  if (whole.sites.size() == 0) whole.sites.add(unknown_module, 0, 0);
}

void repair_paths(Recording& whole) {
  Paths& paths = whole.paths;
  while (paths.size() < first_path) paths.add(paths.size(), unknown_site);
  std::vector<uint16_t> depths(paths.size());
  for (uint32_t path = 0; path < paths.size(); ++path) {
    uint32_t& distance = paths.parent_distances[path];
    if (paths.sites[path] >= whole.sites.size()) paths.sites[path] = unknown_site;
    if (path < first_path) {
      distance = 0;
      continue;
    }
    if (distance == 0 || distance > path || depths[path - distance] >= max_path_depth) {
      distance = path - incomplete_root;
    }
    depths[path] = static_cast<uint16_t>(depths[path - distance] + 1);
  }
}

void repair_weights(Recording& whole) {
  for (ThreadWeights& weights : whole.weights) {
    keep_latest_amounts(whole, weights.samples);
    keep_latest_amounts(whole, weights.blocked_us);
  }
}

void repair_gpu_work(Recording& whole) {
  for (GpuWork& work : whole.gpu_work) mark_if_lost(whole, work.path);
}

void repair_message_queues(Recording& whole) {
  for (MessageQueues& queues : whole.message_queues) {
    queues.pending.resize(std::min(queues.pending.size(), max_pending_messages));
  }
}

void repair_user_threads(Recording& whole) {
  for (UserThreads& threads : whole.user_threads) {
    for (UserThreadGroup& group : threads.groups) mark_if_lost(whole, group.path);
  }
}

void repair_mpi_processes(Recording& whole) {
  std::erase_if(whole.mpi_processes, [](const MpiProcess& process) { return !is_in_range(process); });
  for (MpiProcess& process : whole.mpi_processes) {
    for (MpiSite& site : process.sites) mark_if_lost(whole, site.path);
    keep_latest_amounts(whole, process.more_when_late_us);
    keep_latest_amounts(whole, process.less_when_late_us);
  }
}

void repair_file_uses(Recording& whole) {
  std::erase_if(whole.file_uses, [](const FileUse& use) { return use.operation > FileOperation::mapped; });
  for (FileUse& use : whole.file_uses) {
    keep_latest_amounts(whole, use.callers_us);
    use.missing = std::min(use.missing, use.checked);
  }
}

void repair_lock_waits(Recording& whole) {
  std::erase_if(whole.lock_waits, [&](const LockWait& wait) { return !has_path(whole, wait.path); });
  for (LockWait& wait : whole.lock_waits) keep_latest_amounts(whole, wait.holders_us);
}

void repair_fresh_pages(Recording& whole) {
  for (FreshPages& pages : whole.fresh_pages) keep_latest_amounts(whole, pages.time_us);
}

void repair_trend(Recording& whole) {
  if (!whole.trend) return;
  std::vector<Epoch>& epochs = whole.trend->epochs;
  epochs.resize(std::min(epochs.size(), max_epochs));
  for (Epoch& epoch : epochs) keep_latest_amounts(whole, epoch.time_us);
}

void repair_sightings(Recording& whole) {
  std::vector<Sighting> recent;
  for (size_t i = 0; i < whole.sightings.size(); ++i) {
    const Sighting& sighting = whole.sightings[i];
    const size_t newer = i + history_length;
    const bool old = newer < whole.sightings.size() && whole.sightings[newer].thread == sighting.thread;
    if (!old && has_path(whole, sighting.path)) recent.push_back(sighting);
  }
  whole.sightings = std::move(recent);
}

void repair_timelines(Recording& whole) {
  for (Timeline& timeline : whole.timelines) {
    for (TimelineBucket& bucket : timeline.buckets) {
      if (!has_path(whole, bucket.path)) bucket.path = complete_root;
    }
  }
}

}  // namespace jobwake
