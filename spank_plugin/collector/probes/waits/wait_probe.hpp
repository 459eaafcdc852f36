// Records what each thread that has long been blocked waits for, and the coroutines of an idle asyncio loop.
#pragma once

#include "spank_plugin/collector/probes/probe.hpp"
#include "spank_plugin/collector/probes/waits/descriptors.hpp"

namespace jobwake {

class WaitProbe final : public Probe {
 public:
  explicit WaitProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void before_drain() override { descriptors_.clear(); }
  void on_look(const LiveThread& thread, const LookedAt& found) override;
  void record_gathered(BellCall& call) override;

 private:
  /// False for a thread whose wait says nothing of the program.
  bool is_of_interest(const LookedAt& found) const;
  bool is_idle_loop(const LookedAt::Blocked& wait) const;
  Blocker::Kind inquire(const LiveThread& thread, const LookedAt::Blocked& wait);
  void list_coroutines(LiveThread& thread);

  ProcessTable& table_;
  Recorder& recorder_;
  DescriptorIndex descriptors_;
  Instant next_inquiry_;  ///< These keep each kind of work within its share of the time.
  Instant next_listing_;
};

}  // namespace jobwake
