// Makes the collector small when the job nears its memory limit, and ends it for the very last of that
// memory.
#pragma once

#include "spank_plugin/collector/probes/memory_guard.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class MemoryProbe final : public Probe {
 public:
  explicit MemoryProbe(const ProbeContext& context);

  const MemoryGuard& guard() const { return guard_; }

  Instant next_alarm() const override { return guard_.next_check(); }
  /// Throws if the collector has to leave.
  bool on_wake(Instant now) override;

 private:
  void shrink();
  void set_memory_short(bool is_short);

  ProbeContext context_;
  MemoryGuard guard_;
  std::optional<uint64_t> shrunk_to_bytes_;  ///< While memory is short.
};

}  // namespace jobwake
