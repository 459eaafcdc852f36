// One rank's activity over time, in a bounded number of buckets.
#pragma once

#include <array>

#include "spank_plugin/collector/record/path_table.hpp"

namespace jobwake {

class RankTimeline {
 public:
  /// Adds the time up to `end_us`. `path` is `complete_root` for time without one.
  void add(Activity activity, uint32_t path, uint64_t end_us, uint64_t length_us);
  void note_rss(uint64_t time_us, uint64_t rss_kib);

  void write(uint32_t rank, Recording& recording, Extent extent);

 private:
  struct Bucket {
    std::array<uint64_t, activity_count> activity_us{};
    uint64_t rss_kib = 0;
    uint32_t leader = complete_root;
    uint64_t lead_us = 0;

    /// Boyer and Moore's vote: a path with most of the time is certain to end as the leader.
    void vote(uint32_t path, uint64_t time_us);
  };

  /// Makes room for the time, widening the buckets if need be, and gives its bucket's index.
  size_t reach(uint64_t time_us);

  uint64_t bucket_us_ = 100'000;
  std::vector<Bucket> buckets_;
  size_t first_changed_ = 0;
};

}  // namespace jobwake
