// The collector's rounds: each drains the source, unwinds its samples, and looks at threads.
#pragma once

#include <random>

#include "spank_plugin/collector/probes/all_probes.hpp"
#include "spank_plugin/collector/sources/source_choice.hpp"
#include "spank_plugin/collector/worker_pool.hpp"

namespace jobwake {

class Rounds {
 public:
  /// `cpus` are those of the step, in ascending order.
  Rounds(const ProbeContext& context, const Probes& probes, ChosenSource source, std::vector<uint32_t> cpus);

  /// Gives the number of samples that the source has lost since the last round.
  uint64_t run(Looks looks);
  /// When the next should run, unless a ring fills or the bell rings first.
  Instant plan_next();

  /// Before the first, the time of the start.
  Instant last() const { return last_round_; }
  SampleSource& source() const { return *source_.samples; }
  std::span<Unwinder> unwinders() { return unwinders_; }

 private:
  void begin(Instant now);
  std::optional<Instant> note_sigterm();
  std::vector<LiveThread*> choose_threads(Looks looks);
  void unwind_and_look(size_t worker, const std::vector<LiveThread*>& due);
  void record_looks(const std::vector<LiveThread*>& due);
  Instant next_due() const;
  Instant earliest_look(const LiveThread& thread) const;

  const std::optional<SharedBoard>& board_;
  ProcessTable& table_;
  Recorder& recorder_;
  Scheduler& scheduler_;
  const Probes& probes_;
  ChosenSource source_;
  WorkerPool pool_;
  std::vector<Unwinder> unwinders_;
  std::vector<Sample> samples_;
  std::minstd_rand random_{std::random_device()()};
  uint64_t sigterm_ns_ = 0;
  Instant started_;
  Instant last_round_;
  Instant next_looks_;
};

}  // namespace jobwake
