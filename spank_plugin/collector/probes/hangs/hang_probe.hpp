// On a step's first node: once that has been quiet for long, has `jobwake watch` judge the step, tells the
// job of a hang, and cancels it if that was asked for.
#pragma once

#include "lib/recording/hang_answer.hpp"
#include "lib/sys/process.hpp"
#include "spank_plugin/collector/probes/memory_guard.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class HangProbe final : public Probe {
 public:
  HangProbe(const ProbeContext& context, const MemoryGuard& memory);

  void between_rounds(Instant now) override;
  void on_tasks_ended() override { judge_.reset(); }

 private:
  bool may_cancel() const { return mode_ == OnHang::cancel || mode_ == OnHang::trial; }
  void consider_asking(Instant now);
  void ask(Instant now);
  void collect_answer(Instant now);
  void act_on(const HangAnswer& answer, Instant now);
  void warn(const HangAnswer& answer, Instant now);
  void cancel(const HangAnswer& answer);
  void see_to_scancel();
  void record(HangAction action);

  ProbeContext context_;
  const MemoryGuard& memory_;
  const Duration hang_time_;
  OnHang mode_;  ///< `off` once there is nothing more to do.

  Instant next_survey_;
  Duration quiet_{};     ///< Of this node, at the latest survey.
  Duration patience_;    ///< The quiet from which on a new standstill is judged.
  Duration next_quiet_;  ///< The same for the present one.
  bool has_warned_ = false;
  std::optional<Instant> threatened_;  ///< When the job was told that this hang would end it.

  std::optional<Child> judge_;
  Instant judge_deadline_;
  std::optional<Child> scancel_;
};

}  // namespace jobwake
