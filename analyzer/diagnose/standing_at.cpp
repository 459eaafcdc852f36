#include "analyzer/diagnose/standing_at.hpp"
#include "lib/sys/clock.hpp"

#include <algorithm>

namespace jobwake {
namespace {

const Standing* covering_standing(const Thread& thread, Moment moment) {
  const Standing* longest = nullptr;
  for (const Standing& standing : thread.standings) {
    const bool is_last = &standing == &thread.standings.back();
    const bool covers =
        standing.since_us <= moment.time_us && (is_last || standing.until_us >= moment.earliest_us);
    if (covers && (!longest || standing.since_us < longest->since_us)) longest = &standing;
  }
  return longest;
}

/// For a thread that was on the move at the moment: what was seen nearest to it, rather before than after.
Standing nearest_standing(const Recording& recording, const Thread& thread, uint64_t moment_us) {
  Standing nearest;
  uint64_t least_distance = UINT64_MAX;
  const auto consider = [&](const Standing& seen) {
    constexpr uint64_t penalty_for_later = 8;
    const uint64_t distance =
        elapsed(seen.until_us, moment_us) + penalty_for_later * elapsed(moment_us, seen.since_us);
    if (distance < least_distance) {
      least_distance = distance;
      nearest = seen;
    }
  };
  for (const Standing& standing : thread.standings) consider(standing);
  const auto& all = recording.sightings;
  for (auto each =
           std::ranges::partition_point(all, [&](const Sighting& one) { return one.thread < thread.id; });
       each != all.end() && each->thread == thread.id; ++each) {
    const bool blocked = recording.sites.modules[recording.paths.sites[each->path]] == wait_module;
    consider({each->path, blocked ? ThreadState::blocked : ThreadState::running, "", each->seen_us,
              each->seen_us});
  }
  nearest.since_us = moment_us;
  // It may have moved without doing any work, as a heartbeat does.
  nearest.worked_us =
      thread.standings.empty() ? moment_us : std::min(moment_us, thread.standings.back().worked_us);
  return nearest;
}

}  // namespace

Standing standing_at(const Recording& recording, const Thread& thread, Moment moment) {
  const Standing* covering = covering_standing(thread, moment);
  return covering ? *covering : nearest_standing(recording, thread, moment.time_us);
}

}  // namespace jobwake
