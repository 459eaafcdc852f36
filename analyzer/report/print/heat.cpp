#include "analyzer/report/print/heat.hpp"

#include <algorithm>
#include <numeric>

#include "analyzer/format/amounts.hpp"

namespace jobwake {
namespace {

/// A timeline has the sleep of helper threads too. `room_us` is the rank time of a bucket, which leaves that
/// out.
std::array<double, activity_count> rank_time_in(const Course::Bucket& bucket, double room_us) {
  std::array<double, activity_count> times_us{};
  for (size_t i = 0; i < activity_count; ++i) times_us[i] = bucket.activity_ms[i] * 1000.0;
  for (const Activity sleep : {Activity::other_blocking, Activity::io}) {
    const double excess_us = std::accumulate(times_us.begin(), times_us.end(), -room_us);
    double& sleep_us = times_us[static_cast<size_t>(sleep)];
    sleep_us -= std::clamp(excess_us, 0.0, sleep_us);
  }
  return times_us;
}

}  // namespace

TimeAxis time_axis(const Profile& profile) {
  constexpr uint64_t most_columns = 128;
  const uint64_t elapsed_us = profile.job.elapsed_us;
  TimeAxis axis{profile.job.started_unix_us, elapsed_us / most_columns + 1};
  for (const RankProfile& rank : profile.ranks)
    axis.column_us = std::max(axis.column_us, rank.course.bucket_us);
  axis.columns = elapsed_us / axis.column_us + 1;
  return axis;
}

std::vector<HeatCell> heat_row(RankGroup group, const TimeAxis& axis) {
  std::vector<HeatCell> cells(axis.columns);
  for (const RankProfile& rank : group) {
    const Course& course = rank.course;
    const double room_us = rank.width() * static_cast<double>(course.bucket_us);
    uint64_t from_us = course.started_unix_us - std::min(course.started_unix_us, axis.start_unix_us);
    uint64_t rss_bytes = 0;
    for (const Course::Bucket& bucket : course.buckets.unpacked()) {
      const auto times_us = rank_time_in(bucket, room_us);
      if (bucket.rss_bytes > 0) rss_bytes = bucket.rss_bytes;
      const uint64_t until_us = from_us + course.bucket_us;
      for (size_t column = from_us / axis.column_us;
           column < cells.size() && column * axis.column_us < until_us; ++column) {
        const uint64_t overlap_us =
            std::min(until_us, (column + 1) * axis.column_us) - std::max(from_us, column * axis.column_us);
        for (size_t i = 0; i < activity_count; ++i)
          cells[column].activity_us[i] += times_us[i] * ratio(overlap_us, course.bucket_us);
        cells[column].rss_bytes = std::max(cells[column].rss_bytes, rss_bytes);
      }
      from_us = until_us;
    }
  }
  return cells;
}

}  // namespace jobwake
