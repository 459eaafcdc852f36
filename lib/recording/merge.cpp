#include "lib/recording/merge.hpp"

#include <algorithm>
#include <map>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

template <class T>
void move_to_end(std::vector<T>& all, std::vector<T>& more) {
  if (all.empty()) return all.swap(more);
  std::move(more.begin(), more.end(), std::back_inserter(all));
}

/// Rows that a damaged frame took with it become zero: the unknown site, or a path without a parent.
template <class T>
void place_rows(std::vector<T>& column, uint32_t first, std::vector<T>& rows) {
  if (rows.empty()) return;
  column.resize(first);
  move_to_end(column, rows);
}

void check_part(const Recording& part) {
  const Sites& sites = part.sites;
  const Paths& paths = part.paths;
  bool sound = sites.addresses.size() == sites.size() && sites.offsets.size() == sites.size() &&
               paths.parent_distances.size() == paths.size() &&
               uint64_t{sites.first} + sites.size() <= max_table_rows &&
               uint64_t{paths.first} + paths.size() <= max_table_rows;
  for (const ThreadWeights& weights : part.weights) {
    sound &= weights.samples.amounts.size() == weights.samples.size() &&
             weights.blocked_us.amounts.size() == weights.blocked_us.size();
  }
  for (const Timeline& timeline : part.timelines) {
    sound &= timeline.first + timeline.buckets.size() <= max_timeline_buckets;
  }
  if (!sound) fail("a table's columns do not fit together");
}

/// Sorts by key and folds each later record into the first with its key.
template <class Record>
void combine(std::vector<Record>& records, auto key, auto fold) {
  const auto before = [&](const Record& a, const Record& b) { return key(a) < key(b); };
  if (!std::is_sorted(records.begin(), records.end(), before)) {
    std::stable_sort(records.begin(), records.end(), before);
  }
  size_t kept = 0;
  for (Record& record : records) {
    if (kept > 0 && !before(records[kept - 1], record)) {
      fold(records[kept - 1], record);
    } else if (&records[kept++] != &record) {
      records[kept - 1] = std::move(record);
    }
  }
  records.resize(kept);
}

void keep_latest(auto& records, auto key) {
  combine(records, key, [](auto& earlier, auto& later) { earlier = std::move(later); });
}

void settle_amounts(PathAmounts& table, uint32_t path_count) {
  const bool ascending =
      std::adjacent_find(table.paths.begin(), table.paths.end(), std::greater_equal()) == table.paths.end();
  if (ascending && (table.paths.empty() || table.paths.back() < path_count)) return;
  std::map<uint32_t, uint64_t> latest;
  for (size_t i = 0; i < table.size(); ++i) {
    if (table.paths[i] < path_count) latest[table.paths[i]] = table.amounts[i];
  }
  table = {};
  for (const auto& [path, amount] : latest) table.add(path, amount);
}

void settle_paths(Recording& whole) {
  if (whole.sites.size() == 0) whole.sites.add(unknown_module, 0, 0);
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

void settle_weights(Recording& whole) {
  const auto extend = [](PathAmounts& all, PathAmounts& more) {
    move_to_end(all.paths, more.paths);
    move_to_end(all.amounts, more.amounts);
  };
  combine(
      whole.weights, [](const ThreadWeights& each) { return each.thread; },
      [&](ThreadWeights& all, ThreadWeights& more) {
        extend(all.samples, more.samples);
        extend(all.blocked_us, more.blocked_us);
      });
  for (ThreadWeights& weights : whole.weights) {
    settle_amounts(weights.samples, whole.paths.size());
    settle_amounts(weights.blocked_us, whole.paths.size());
  }
}

void settle_sightings(Recording& whole) {
  keep_latest(whole.sightings, [](const Sighting& each) { return std::pair(each.thread, each.serial); });
  std::vector<Sighting> recent;
  for (size_t i = 0; i < whole.sightings.size(); ++i) {
    Sighting& sighting = whole.sightings[i];
    const size_t newer = i + history_length;
    const bool old = newer < whole.sightings.size() && whole.sightings[newer].thread == sighting.thread;
    if (!old && sighting.path < whole.paths.size()) recent.push_back(std::move(sighting));
  }
  whole.sightings = std::move(recent);
}

void settle_troubles(Recording& whole) {
  keep_latest(whole.failures, [](const Failure& each) { return each.process; });
  for (Failure& failure : whole.failures) {
    if (failure.path >= whole.paths.size()) failure.path = incomplete_root;
  }
  for (Thread& thread : whole.threads) {
    for (Standing& standing : thread.standings) {
      if (standing.path >= whole.paths.size()) standing.path = incomplete_root;
      if (standing.state > ThreadState::stopped) standing.state = ThreadState::running;
    }
  }
}

void settle_runtimes(Recording& whole) {
  const auto by_process = [](const auto& record) { return record.process; };
  keep_latest(whole.message_queues, by_process);
  keep_latest(whole.user_threads, by_process);
  for (MessageQueues& queues : whole.message_queues)
    queues.pending.resize(std::min(queues.pending.size(), max_pending_messages));
  for (UserThreads& threads : whole.user_threads) {
    for (UserThreadGroup& group : threads.groups) {
      if (group.path >= whole.paths.size()) group.path = incomplete_root;
    }
  }
}

void settle_gpus(Recording& whole) {
  const auto by_id = [](const auto& record) { return record.id; };
  keep_latest(whole.gpu_modules, by_id);
  keep_latest(whole.gpus, [](const GpuDevice& each) { return each.index; });
  keep_latest(whole.traced_cubins, by_id);
  keep_latest(whole.gpu_names, by_id);
  keep_latest(whole.gpu_work, by_id);
  for (GpuWork& work : whole.gpu_work) {
    if (work.path >= whole.paths.size()) work.path = incomplete_root;
  }
}

void settle_timelines(Recording& whole) {
  const auto update = [](Timeline& all, Timeline& more) {
    if (all.bucket_us != more.bucket_us || more.first < all.first) {
      all = std::move(more);
    } else {
      place_rows(all.buckets, more.first - all.first, more.buckets);
    }
  };
  combine(
      whole.timelines, [](const Timeline& each) { return each.rank; }, update);
  for (Timeline& timeline : whole.timelines) {
    for (TimelineBucket& bucket : timeline.buckets) {
      if (bucket.path >= whole.paths.size()) bucket.path = complete_root;
    }
  }
}

}  // namespace

void append_part(Recording& whole, Recording part) {
  check_part(part);
  if (part.step) whole.step = std::move(part.step);
  if (part.progress) whole.progress = std::move(part.progress);
  move_to_end(whole.tasks, part.tasks);
  move_to_end(whole.exits, part.exits);
  move_to_end(whole.problems, part.problems);
  move_to_end(whole.holds, part.holds);
  move_to_end(whole.failures, part.failures);
  if (!part.slurm_state.empty()) whole.slurm_state = std::move(part.slurm_state);
  move_to_end(whole.processes, part.processes);
  move_to_end(whole.threads, part.threads);
  move_to_end(whole.modules, part.modules);
  place_rows(whole.sites.modules, part.sites.first, part.sites.modules);
  place_rows(whole.sites.addresses, part.sites.first, part.sites.addresses);
  place_rows(whole.sites.offsets, part.sites.first, part.sites.offsets);
  place_rows(whole.paths.parent_distances, part.paths.first, part.paths.parent_distances);
  place_rows(whole.paths.sites, part.paths.first, part.paths.sites);
  move_to_end(whole.weights, part.weights);
  move_to_end(whole.symbols, part.symbols);
  move_to_end(whole.sightings, part.sightings);
  move_to_end(whole.timelines, part.timelines);
  move_to_end(whole.gpu_modules, part.gpu_modules);
  move_to_end(whole.gpus, part.gpus);
  move_to_end(whole.traced_cubins, part.traced_cubins);
  move_to_end(whole.gpu_names, part.gpu_names);
  move_to_end(whole.gpu_work, part.gpu_work);
  move_to_end(whole.message_queues, part.message_queues);
  move_to_end(whole.user_threads, part.user_threads);
  whole.sealed = part.sealed;
}

void settle(Recording& whole) {
  const auto by_id = [](const auto& record) { return record.id; };
  keep_latest(whole.tasks, by_id);
  keep_latest(whole.processes, by_id);
  keep_latest(whole.threads, by_id);
  keep_latest(whole.modules, by_id);
  keep_latest(whole.exits, [](const TaskExit& each) { return each.task; });
  keep_latest(whole.holds, [](const Hold& each) { return each.rank; });
  keep_latest(whole.problems, [](const Problem& each) { return std::string_view(each.text); });
  keep_latest(whole.symbols, [](const Symbol& each) { return std::pair(each.module, each.start); });
  settle_paths(whole);
  settle_weights(whole);
  settle_sightings(whole);
  settle_troubles(whole);
  settle_runtimes(whole);
  settle_gpus(whole);
  settle_timelines(whole);
}

}  // namespace jobwake
