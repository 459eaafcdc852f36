// The collector's schedule: when rounds and surveys run, when the probes are woken, and when the spool is
// written.
#pragma once

#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/probes/all_probes.hpp"
#include "spank_plugin/collector/rounds.hpp"
#include "spank_plugin/collector/saver.hpp"
#include "spank_plugin/collector/sources/source_choice.hpp"
#include "spank_plugin/collector/surveys.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

class Collector final : private Scheduler {
 public:
  /// Throws if the spool cannot be opened.
  Collector(const Assignment& assignment, fs::path store, RingAllowance allowance);

  void add_task(const Task& task) { table_.expect_task(task); }
  void add_event(uint32_t cpu, Fd event) { sources_.add_event(cpu, std::move(event)); }
  void add_counter(uint32_t task, Fd counter) {
    table_.family_clocks().add_counter(task, std::move(counter));
  }
  void set_output_locker(Fd door) { announcer_.set_locker(std::move(door)); }
  void keep_forwarding_map(Fd map);
  void keep_excerpt_writers(Fd map) { excerpt_writers_ = std::move(map); }
  void set_excerpt_orders(const Fd& map) { table_.order_book().open(map); }
  void add_exit(const TaskExit& exit);

  /// Once all tasks and events are added. Throws if the step cannot be recorded.
  void start(const Sampling& sampling);
  /// Works until `control` is readable. Throws if the job is about to need the very last of its memory.
  void run_until_readable(const Fd& control);
  /// Throws if neither the spool nor the store takes the last write.
  void finish();

 private:
  void run_round(Looks looks) override;
  void sample_while_waiting(Instant deadline, const std::function<bool(Instant)>& ends_by) override;
  Instant last_round() const override { return rounds_->last(); }
  std::span<Unwinder> unwinders() override { return rounds_->unwinders(); }
  void survey_soon() override { surveys_->run_soon(); }
  void save(Instant now) override;
  void write_soon() override { saver_.write_soon(); }
  void checkpoint_soon() override { saver_.checkpoint_soon(); }
  fs::path spool_file() const override { return saver_.spool_file(); }
  bool is_write_due(Instant now) const override { return saver_.is_due(now); }
  void write_last() override { saver_.write_last(Extent::changes); }

  ProbeContext context();
  Instant next_wake(Instant next_round) const;
  bool wake_probes();
  bool answer_bell();
  void keep_books(Instant now);
  void offer_new_modules();
  void record_results(Instant deadline);
  void close_table();

  const Assignment assignment_;
  const Settings& settings_ = assignment_.settings;
  Announcer announcer_;
  fs::path store_;
  Recorder recorder_;
  OwnCost own_cost_;
  Saver saver_;
  ProcessTable table_;
  std::optional<SharedBoard> board_;
  SourceChoice sources_;
  Fd forwarding_map_;
  Fd excerpt_writers_;
  Probes probes_;
  std::optional<board::BellListener> bell_;
  std::optional<Rounds> rounds_;  ///< From the start on, as is the next.
  std::optional<Surveys> surveys_;
};

}  // namespace jobwake
