// What the preloaded gate shares with the tracer.
#pragma once

#include <atomic>

namespace jobwake {

struct CuptiGate {
  std::atomic<bool> other_user_came;
  std::atomic<void (*)()> give_way;  ///< Set by the tracer once it uses CUPTI.
};

}  // namespace jobwake
