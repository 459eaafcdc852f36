// The latest that the probes have found of why time was lost.
#pragma once

#include "spank_plugin/collector/record/latest_records.hpp"

namespace jobwake {

class CostLog {
 public:
  void set(const FileUse& use) { files_.set(use.id, use); }
  void set(const LockWait& wait) { locks_.set(wait.path, wait); }
  void set(const FreshPages& pages) { pages_.set(pages.rank, pages); }
  void set(const Pressure& pressure) { pressure_.set(0, pressure); }
  void set(Trend trend) { trend_.set(0, std::move(trend)); }

  /// The probe that reads MPI's logs counts them for the one that keeps the trend.
  void add_collective_calls(uint64_t count) { collective_calls_ += count; }
  uint64_t take_collective_calls() { return std::exchange(collective_calls_, 0); }

  void write(Recording& recording, Extent extent) {
    files_.write(recording.file_uses, extent);
    locks_.write(recording.lock_waits, extent);
    pages_.write(recording.fresh_pages, extent);
    pressure_.write(recording.pressure, extent);
    trend_.write(recording.trend, extent);
  }

 private:
  LatestRecords<FileUse> files_;
  LatestRecords<LockWait> locks_;
  LatestRecords<FreshPages> pages_;
  LatestRecords<Pressure> pressure_;
  LatestRecords<Trend> trend_;
  uint64_t collective_calls_ = 0;
};

}  // namespace jobwake
