// Records where the holder of a mutex or of a file lock is while a thread waits for it.
#pragma once

#include "spank_plugin/collector/probes/costs/heavy_paths.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class LockProbe final : public Probe {
 public:
  explicit LockProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void before_drain() override { file_holders_.clear(); }
  void on_look(const LiveThread& thread, const LookedAt& found) override;
  void after_survey() override;
  void record_results(Instant deadline) override;

 private:
  struct Waits {
    LockWait record;
    HeavyPaths holders;
    bool has_changed = false;
  };

  const LiveThread* holder_of_mutex(const LiveThread& waiter, uint64_t address) const;
  const LiveThread* holder_of_file(const std::string& file, uint64_t descriptor);

  const ProcessTable& table_;
  Recorder& recorder_;
  std::map<uint32_t, Waits> waits_;            ///< By path.
  std::map<pid_t, pid_t> last_holders_;        ///< By waiting thread.
  std::map<std::string, pid_t> file_holders_;  ///< In this round.
};

}  // namespace jobwake
