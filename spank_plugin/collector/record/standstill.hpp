// Tells a thread that gets nowhere from one that makes progress. CPU time cannot, since MPI spins to wait,
// and nor can the call path, since a healthy loop may be in the same MPI call at every sample.
#pragma once

#include <functional>

#include "lib/recording/trouble_records.hpp"
#include "spank_plugin/collector/record/path_table.hpp"

namespace jobwake {

/// What a look through /proc has found, and what has happened since the one before.
struct Glance {
  uint64_t time_us = 0;
  ThreadState state = ThreadState::running;
  uint32_t blocked_path = 0;
  std::string_view object;
  uint64_t ran_us = 0;
  uint64_t waited_us = 0;  ///< For a CPU.
  bool woke = false;
  bool moved_bytes = false;
  bool pulsed = false;    ///< It has moved only what a heartbeat does, which is not among `moved_bytes`.
  bool is_timed = false;  ///< Its latest wait was.
  bool is_main = true;
};

/// Takes a number of inner frames, and gives `Unwinder::mark_of_callers`.
using MarkOfCallers = std::function<uint64_t(size_t)>;

class Standstill {
 public:
  explicit Standstill(uint64_t start_us)
      : now_{.since_us = start_us, .until_us = start_us, .worked_us = start_us} {}

  void on_sample(const PathTable& paths, uint32_t path, bool complete, uint64_t time_us,
                 const MarkOfCallers& mark_of);
  void on_look(const PathTable& paths, const Glance& glance, uint64_t sample_period_us);
  /// Keeps the present standing, whatever the thread goes on to do on its way out. It has lasted at least
  /// until `until_us`.
  void keep(uint64_t until_us = 0);

  /// Whether to find out again what it waits for. That gets rarer as the standing lasts.
  bool is_due_for_inquiry() const;
  /// An answer that is unknown keeps the one before, since a job's end takes away what was waited for.
  void set_awaited(Blocker awaited);

  /// Where it was last seen.
  uint32_t path() const { return now_.path; }
  uint64_t length_us() const { return now_.until_us - now_.since_us; }
  /// For a main thread, a new place to block in counts too.
  uint64_t latest_progress_us(bool is_main) const { return is_main ? now_.since_us : now_.worked_us; }
  /// For `Thread::standings`.
  std::vector<Standing> standings() const;

 private:
  void move(uint64_t time_us);
  void work(uint64_t time_us);
  void enter(const std::optional<WaitingCall>& call, uint64_t time_us);
  void check_mark(uint64_t mark, uint64_t time_us);
  bool only_ticks(const Glance& glance, uint64_t interval_us);
  void on_runnable(const Glance& glance, uint64_t interval_us, uint64_t sample_period_us);

  Standing now_;
  std::optional<Standing> last_long_;
  std::optional<Standing> kept_;

  std::optional<WaitingCall> call_;
  uint64_t mark_ = 0;
  uint64_t marked_us_ = 0;
  bool mark_in_doubt_ = false;
  int strays_ = 0;  ///< Samples in a row that could not be unwound.

  uint32_t sampled_path_ = complete_root;
  bool sampled_since_look_ = false;
  uint64_t unsampled_us_ = 0;
  uint64_t looked_us_ = 0;
  uint64_t inquired_us_ = 0;
  uint64_t cpu_debt_us_ = 0;  ///< What it has run beyond the share of a thread that polls.
  bool was_runnable_ = true;
};

}  // namespace jobwake
