// What hope there is for a rank that is blocked outside of its communication.
#pragma once

#include "analyzer/diagnose/stacks.hpp"

namespace jobwake {

/// From the least hope to the most. With `on_timer`, a timer or something outside of the step may end the
/// wait.
enum class Prospect { on_lock, on_input, on_timer, may_end, sleep, progress };

/// That of the least hopeless of the threads that matter. `others_wait` is true if ranks wait for it.
Prospect prospect_of(const RankPosition& rank, const StackTable& stacks, bool others_wait);

/// Its first thread can never go on.
bool is_deadlocked(const RankPosition& rank);

}  // namespace jobwake
