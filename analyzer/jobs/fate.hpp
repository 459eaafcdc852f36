// What became of a job or a step. analyzer/account/ending decides it.
#pragma once

#include <cstdint>
#include <string_view>

namespace jobwake {

/// The nightly cache has the numbers, so new ones go last.
enum class Verdict : uint8_t {
  completed,
  running,
  crash,
  abort,
  failed,
  out_of_memory,
  timeout,
  cancelled,
  hang,  ///< No ending: only a diagnosis tells it from `running`.
  node_failure,
  requeued,
  preempted
};

inline std::string_view verdict_name(Verdict verdict) {
  constexpr std::string_view names[] = {"completed", "running",       "crash",    "abort",
                                        "failed",    "out_of_memory", "timeout",  "cancelled",
                                        "hang",      "node_failure",  "requeued", "preempted"};
  return names[static_cast<size_t>(verdict)];
}

/// It has not done its work, and no one had called it off.
inline bool is_failure(Verdict verdict) {
  return verdict != Verdict::completed && verdict != Verdict::running && verdict != Verdict::cancelled &&
         verdict != Verdict::requeued && verdict != Verdict::preempted;
}

struct Fate {
  Verdict verdict = Verdict::completed;
  bool hides_failure = false;  ///< Something in it went wrong that the verdict does not tell.

  bool is_untroubled() const { return verdict == Verdict::completed && !hides_failure; }
};

}  // namespace jobwake
