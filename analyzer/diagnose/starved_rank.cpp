#include "analyzer/diagnose/starved_rank.hpp"

#include <algorithm>

namespace jobwake {
namespace {

std::vector<MemoryPoint> surveyed_curve(const Recording& recording, uint32_t rank) {
  std::vector<MemoryPoint> curve;
  for (const Timeline& timeline : recording.timelines) {
    for (size_t i = 0; timeline.rank == rank && i < timeline.buckets.size(); ++i) {
      const uint64_t rss_kib = timeline.buckets[i].rss_kib;
      if (rss_kib > 0) curve.push_back({(timeline.first + i + 1) * timeline.bucket_us, rss_kib * 1024});
    }
  }
  // What comes after the peak is the rank's script, or its memory being freed.
  const auto peak =
      std::max_element(curve.rbegin(), curve.rend(),
                       [](const MemoryPoint& a, const MemoryPoint& b) { return a.rss_bytes < b.rss_bytes; });
  curve.erase(peak.base(), curve.end());
  return curve;
}

/// A collector that has left before the kill has not given the task's peak to any of its processes.
uint64_t peak_at_kill(const Recording& recording, uint32_t process) {
  const auto killed = std::ranges::find(recording.processes, process, &Process::id);
  if (killed == recording.processes.end()) return 0;
  const auto exit = std::ranges::find(recording.exits, killed->task, &TaskExit::task);
  if (exit == recording.exits.end()) return killed->peak_rss_bytes;
  const bool is_given = std::ranges::any_of(recording.processes, [&](const Process& each) {
    return each.task == killed->task && each.peak_rss_bytes >= exit->usage.peak_rss_bytes;
  });
  return is_given ? killed->peak_rss_bytes : exit->usage.peak_rss_bytes;
}

}  // namespace

std::vector<MemoryPoint> memory_curve(const Recording& recording, const RankPosition& rank,
                                      uint64_t kill_us) {
  std::vector<MemoryPoint> curve = surveyed_curve(recording, rank.rank);
  const uint64_t peak_bytes = peak_at_kill(recording, rank.process);
  if (peak_bytes <= (curve.empty() ? 0 : curve.back().rss_bytes)) return curve;
  // A point has the time of its bucket's end.
  std::erase_if(curve, [&](const MemoryPoint& point) { return point.time_us >= kill_us; });
  curve.push_back({kill_us, peak_bytes});
  return curve;
}

uint64_t untouched_bytes(const Recording& recording, uint32_t process) {
  const auto found = std::ranges::find(recording.processes, process, &Process::id);
  return found == recording.processes.end()
             ? 0
             : found->reserved_bytes - std::min(found->reserved_bytes, found->peak_rss_bytes);
}

}  // namespace jobwake
