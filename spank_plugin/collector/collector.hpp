// The collector's life: it runs rounds, and keeps the spool current between them.
#pragma once

#include <random>

#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/aside_watch.hpp"
#include "spank_plugin/collector/failure_watch.hpp"
#include "spank_plugin/collector/gpu/gpu_watch.hpp"
#include "spank_plugin/collector/hold_watch.hpp"
#include "spank_plugin/collector/inspections.hpp"
#include "spank_plugin/collector/memory_guard.hpp"
#include "spank_plugin/collector/perf/perf_source.hpp"
#include "spank_plugin/collector/perf/ring_allowance.hpp"
#include "spank_plugin/collector/record/binary_keeper.hpp"
#include "spank_plugin/collector/record/spool.hpp"
#include "spank_plugin/collector/worker_pool.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

class Collector {
 public:
  /// Throws if the spool cannot be opened.
  Collector(const Assignment& assignment, fs::path store, RingAllowance allowance);

  void add_task(const Task& task) { table_.expect_task(task); }
  void add_event(uint32_t cpu, Fd event) { perf_->add_event(cpu, std::move(event)); }
  void add_counter(uint32_t task, Fd counter) {
    table_.family_clocks().add_counter(task, std::move(counter));
  }
  void add_exit(const TaskExit& exit);

  /// Once all tasks and events are added. Throws if the step cannot be recorded.
  void start(const Sampling& sampling);
  /// Works until `control` is readable. Throws if the job is about to need the very last of its memory.
  void run_until_readable(const Fd& control);
  /// Throws if neither the spool nor the store takes the last write.
  void finish();

 private:
  void choose_source(const Sampling& sampling);
  void map_rings(bool has_other_source);
  void guard_memory(Instant now);
  void shrink();
  void round(bool look_at_all);
  void complete_samples();
  void add_samples();
  std::optional<Instant> note_sigterm();
  bool answer_board();
  void inspect_now();
  void run_survey(Instant now);
  void outlast_srun();
  void unwind_and_look(size_t worker, const std::vector<LiveThread*>& due);
  void write_spool(Instant now, Extent extent);
  void write_last(Extent extent);
  void keep_books(Instant now);
  void save(Instant now);
  void keep_modules(Instant now);
  Instant next_round() const;
  Instant earliest_look(const LiveThread& thread) const;
  Duration jittered(Duration time);

  Settings settings_;
  fs::path store_;
  Recorder recorder_;
  Spool spool_;
  BinaryKeeper binaries_;
  ProcessTable table_;
  std::optional<SharedBoard> board_;
  GpuWatch gpu_;
  std::optional<HoldWatch> holds_;
  std::optional<FailureWatch> failures_;
  std::optional<AsideWatch> asides_;
  std::optional<board::BellListener> bell_;
  std::unique_ptr<PerfSource> perf_ = std::make_unique<PerfSource>();  ///< Until the start, as is the next.
  RingAllowance allowance_;
  std::unique_ptr<SampleSource> source_;
  MemoryGuard memory_;
  Inspections inspections_{table_, recorder_, memory_};
  uint64_t own_memory_bytes_ = 0;
  std::optional<uint64_t> shrunk_to_bytes_;  ///< While memory is short.
  std::optional<WorkerPool> pool_;
  std::vector<Unwinder> unwinders_;
  std::vector<Sample> samples_;
  std::minstd_rand random_;

  size_t cpu_count_ = 1;
  uint64_t rss_kib_ = 0;
  uint64_t sigterm_ns_ = 0;
  bool by_signal_ = false;

  Instant started_;
  Instant last_round_;
  Instant next_looks_;
  Instant next_survey_;
  Instant next_write_;
  Instant next_checkpoint_;
  Instant next_failure_inspection_;
};

}  // namespace jobwake
