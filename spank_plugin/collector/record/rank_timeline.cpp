#include "spank_plugin/collector/record/rank_timeline.hpp"

#include <algorithm>

namespace jobwake {

void RankTimeline::Bucket::vote(uint32_t path, uint64_t time_us) {
  if (path == leader) {
    lead_us += time_us;
  } else if (time_us > lead_us) {
    leader = path;
    lead_us = time_us - lead_us;
  } else {
    lead_us -= time_us;
  }
}

size_t RankTimeline::reach(uint64_t time_us) {
  while (time_us / bucket_us_ >= max_timeline_buckets) {
    std::vector<Bucket> wider((buckets_.size() + 1) / 2);
    for (size_t i = 0; i < buckets_.size(); ++i) {
      Bucket& sum = wider[i / 2];
      for (size_t activity = 0; activity < activity_count; ++activity) {
        sum.activity_us[activity] += buckets_[i].activity_us[activity];
      }
      sum.rss_kib = std::max(sum.rss_kib, buckets_[i].rss_kib);
      sum.vote(buckets_[i].leader, buckets_[i].lead_us);
    }
    buckets_ = std::move(wider);
    bucket_us_ *= 2;
    first_changed_ = 0;
  }
  const size_t index = time_us / bucket_us_;
  if (index >= buckets_.size()) buckets_.resize(index + 1);
  first_changed_ = std::min(first_changed_, index);
  return index;
}

void RankTimeline::add(Activity activity, uint32_t path, uint64_t end_us, uint64_t length_us) {
  reach(end_us);
  for (uint64_t from = end_us - std::min(end_us, length_us); from < end_us;) {
    const size_t index = reach(from);
    const uint64_t until = std::min(end_us, (index + 1) * bucket_us_);
    buckets_[index].activity_us[static_cast<size_t>(activity)] += until - from;
    if (path != complete_root) buckets_[index].vote(path, until - from);
    from = until;
  }
}

void RankTimeline::note_rss(uint64_t time_us, uint64_t rss_kib) {
  const size_t index = reach(time_us);
  buckets_[index].rss_kib = std::max(buckets_[index].rss_kib, rss_kib);
}

void RankTimeline::write(uint32_t rank, Recording& recording, Extent extent) {
  const size_t first = extent == Extent::everything ? 0 : first_changed_;
  first_changed_ = buckets_.size();
  if (first >= buckets_.size()) return;
  Timeline timeline{rank, bucket_us_, static_cast<uint32_t>(first)};
  for (const Bucket& bucket : std::span(buckets_).subspan(first)) {
    TimelineBucket record{.rss_kib = bucket.rss_kib, .path = bucket.leader};
    for (const uint64_t time_us : bucket.activity_us) record.activity_ms.push_back((time_us + 500) / 1000);
    while (!record.activity_ms.empty() && record.activity_ms.back() == 0) record.activity_ms.pop_back();
    timeline.buckets.push_back(std::move(record));
  }
  recording.timelines.push_back(std::move(timeline));
}

}  // namespace jobwake
