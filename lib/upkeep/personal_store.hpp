// Keeps a user's default store, which no admin prunes, within its bound.
#pragma once

#include "lib/recording/room.hpp"

namespace jobwake {

struct StoreBound {
  uint64_t recording_bytes = 0;
  uint64_t code_bytes = 0;

  /// `max_bytes` is the setting. A small disk or quota gives less.
  StoreBound(const Room& room, uint64_t max_bytes);

  /// How much of `held_bytes` of code may stay. Code also gives way when the disk or quota runs short.
  uint64_t code_to_keep(const Room& room, uint64_t held_bytes) const;
};

/// What the calling user's kept code takes, judged by names alone.
uint64_t estimate_code_bytes(const fs::path& store);

/// Removes the code that was used longest ago until at most `max_bytes` are left, but none that was used
/// since `spared_unix_us`. Gives the number of files.
size_t shed_code(const fs::path& store, uint64_t max_bytes, uint64_t spared_unix_us);

/// Removes the oldest jobs but `own_job` if all take more than `max_bytes`. Gives their number.
size_t shed_jobs(const fs::path& store, uint64_t max_bytes, const std::string& own_job);

/// What to shed down to, so that the next job need not do it again.
constexpr uint64_t well_below(uint64_t bytes) { return bytes / 8 * 7; }

}  // namespace jobwake
