// All that is recorded of one thread: its totals, its time by path, and its latest paths.
#pragma once

#include <vector>

#include "spank_plugin/collector/record/path_table.hpp"
#include "spank_plugin/collector/record/standstill.hpp"

namespace jobwake {

/// Totals by path that remember which of them have changed.
class AmountsByPath {
 public:
  void add(uint32_t path, uint64_t amount);
  void absorb(const AmountsByPath& other);
  /// In ascending order of path.
  PathAmounts take(Extent extent);

 private:
  struct Entry {
    uint32_t path = 0;
    bool changed = false;
    uint64_t amount = 0;
  };

  IdMap positions_;
  std::vector<Entry> entries_;
  std::vector<uint32_t> changed_;
};

class ThreadLog {
 public:
  ThreadLog(Thread record, uint32_t rank)
      : record_(std::move(record)), rank_(rank), standstill_(record_.started_us) {}

  uint32_t rank() const { return rank_; }
  void set_rank(uint32_t rank) { rank_ = rank; }
  const Thread& record() const { return record_; }
  Thread& change() {
    changed_ = true;
    return record_;
  }

  Standstill& standstill() {
    changed_ = true;
    return standstill_;
  }
  const Standstill& standstill() const { return standstill_; }

  void add_sample(uint32_t path) {
    samples_.add(path, 1);
    changed_ = true;
  }
  void add_blocked(uint32_t path, uint64_t time_us) {
    blocked_us_.add(path, time_us);
    changed_ = true;
  }
  /// Notes that the thread was in `path` at this time.
  void sight(uint32_t path, uint64_t time_us);

  /// Takes over the totals of another thread that has ended.
  void absorb(const ThreadLog& other);

  void write(Recording& recording, Extent extent);

 private:
  struct Stay {
    uint32_t serial = 0;
    uint32_t path = 0;
    uint64_t opened_us = 0;
    uint64_t seen_us = 0;
  };

  Thread record_;
  uint32_t rank_;
  Standstill standstill_;
  bool changed_ = true;
  AmountsByPath samples_;
  AmountsByPath blocked_us_;
  std::vector<Stay> history_;
  uint32_t first_unwritten_serial_ = 0;
};

}  // namespace jobwake
