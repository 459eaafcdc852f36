// Writes the spool and the store's checkpoints, and knows when each is due.
#pragma once

#include <random>

#include "config/settings.hpp"
#include "spank_plugin/collector/record/spool.hpp"
#include "spank_plugin/collector/track/own_cost.hpp"

namespace jobwake {

class Saver {
 public:
  /// Throws if the spool cannot be opened.
  Saver(const Settings& settings, fs::path store, Recorder& recorder, OwnCost& own_cost);

  fs::path spool_file() const { return spool_.file(); }

  /// Writes the first snapshot, and throws if it cannot.
  void start(Instant now);
  bool is_due(Instant now) const { return now >= next_write_; }
  void write_soon() { next_write_ = Instant(); }
  void checkpoint_soon() { next_checkpoint_ = Instant(); }

  /// Writes the changes, and starts a checkpoint if that is due.
  void save(Instant now);
  /// Throws if neither the spool nor the store takes it.
  void write_last(Extent extent);

 private:
  void write_spool(Instant now, Extent extent);

  fs::path store_;
  Duration checkpoint_interval_;
  Recorder& recorder_;
  OwnCost& own_cost_;
  Spool spool_;
  std::minstd_rand random_{std::random_device()()};
  Instant started_;
  Instant next_write_;
  Instant next_checkpoint_;
};

}  // namespace jobwake
