#include "analyzer/account/course.hpp"

#include <algorithm>

namespace jobwake {

Course course_of(const Recording& recording, uint32_t rank, std::span<const uint32_t> spots) {
  constexpr uint64_t widest_bucket_us = uint64_t{1} << 40;
  const auto& all = recording.timelines;
  const auto timeline =
      std::ranges::partition_point(all, [&](const Timeline& each) { return each.rank < rank; });
  if (timeline == all.end() || timeline->rank != rank || !recording.step || timeline->bucket_us == 0 ||
      timeline->bucket_us > widest_bucket_us)
    return {};
  Course course{recording.step->started_unix_us + timeline->first * timeline->bucket_us, timeline->bucket_us};
  for (const TimelineBucket& recorded : timeline->buckets) {
    Course::Bucket bucket;
    for (size_t i = 0; i < std::min(recorded.activity_ms.size(), activity_count); ++i)
      bucket.activity_ms[i] = static_cast<uint32_t>(std::min<uint64_t>(recorded.activity_ms[i], UINT32_MAX));
    if (recorded.path >= first_path && recorded.path < spots.size()) bucket.spot = spots[recorded.path];
    bucket.rss_bytes = recorded.rss_kib << 10;
    course.buckets.push_back(bucket);
  }
  course.buckets.shrink_to_fit();
  return course;
}

}  // namespace jobwake
