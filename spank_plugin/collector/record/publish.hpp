// Moves a step's recording from the spool to the store. It needs nothing of the collector but its file.
#pragma once

#include "lib/recording/recording.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

/// `known` is what the launcher knows: the step, the exits of its tasks and any problems. That much is
/// published even without a spool file. If the store refuses, throws and leaves it all in the spool.
void publish(const fs::path& spool, const fs::path& store, Recording known);

}  // namespace jobwake
