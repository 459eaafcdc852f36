// Moves recordings from the spool to the store. It needs nothing of their collectors but the files.
//
// Whoever works on a spool file holds a lock on it, so a file without one has been left behind.
#pragma once

#include <functional>

#include "lib/recording/recording.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

/// `known` is what the launcher knows: the step, the exits of its tasks and any problems. That much is
/// published even without a spool file, and `spool` is empty if there can be none. If the store refuses,
/// throws and leaves it all in the spool.
/// `complete` may add to the recording before it is written.
void publish(const fs::path& spool, const fs::path& store, Recording known,
             const std::function<void(Recording&)>& complete);

struct Recovered {
  std::vector<fs::path> published;
  std::vector<std::string> failures;
};

/// Publishes the calling user's files that were left behind, starting none after the deadline. With `like`,
/// only those of that step's node and cluster.
Recovered recover(const fs::path& spool, const fs::path& store, const Step* like, Instant deadline);

}  // namespace jobwake
