// Has jobwake-inspect read the message queues and user-level threads of the node's processes.
#pragma once

#include "config/runtime_descriptor.hpp"
#include "lib/sys/process.hpp"
#include "spank_plugin/collector/probes/memory_guard.hpp"
#include "spank_plugin/collector/track/process_table.hpp"
#include "spank_plugin/protocol/inspection.hpp"

namespace jobwake {

class Inspections {
 public:
  Inspections(ProcessTable& table, Recorder& recorder, const MemoryGuard& memory)
      : table_(table), recorder_(recorder), memory_(memory) {}

  /// Of every process that has something to read. What is under way goes on instead.
  void start_all(Instant now);
  void start_if_stalled(Instant now);
  bool under_way() const { return runs_[0].child || runs_[1].child; }
  /// Waits for them no longer than until then. True if it has recorded something.
  bool collect(Instant until);

 private:
  /// Each has its own child, so that a queue library's crash costs only the queues.
  enum Subject : uint8_t { queues, threads };
  struct Run {
    std::optional<Child> child;
    std::vector<std::shared_ptr<LiveProcess>> processes;
    Instant deadline;
  };

  bool has(const LiveProcess& process, Subject subject);
  void start(Subject subject, Instant now);
  void finish(Subject subject, const std::string& failure);
  void record(Subject subject, LiveProcess& process, Inspection found);
  uint32_t os_thread_of(const LiveProcess& process, uint32_t tid, uint64_t saved_sp) const;

  ProcessTable& table_;
  Recorder& recorder_;
  const MemoryGuard& memory_;
  std::optional<RuntimeDescriptors> runtimes_;
  std::map<std::pair<uint64_t, Subject>, bool> modules_with_;  ///< By serial.
  std::array<Run, 2> runs_;
  Duration paid_for_{};
  Instant affordable_;
};

}  // namespace jobwake
