#include "spank_plugin/collector/probes/hangs/hang_probe.hpp"

#include <fmt/format.h>
#include <csignal>

#include "lib/recording/wire.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/probes/hangs/node_quiet.hpp"
#include "spank_plugin/collector/probes/hangs/own_command.hpp"

namespace jobwake {
namespace {

constexpr Duration longest_judgement = 300s;
constexpr uint64_t least_judge_bytes = uint64_t{64} << 20;
constexpr uint64_t most_judge_bytes = uint64_t{4} << 30;
constexpr size_t max_hang_answer_bytes = 1 << 20;

}  // namespace

HangProbe::HangProbe(const ProbeContext& context, const MemoryGuard& memory)
    : context_(context),
      memory_(memory),
      hang_time_(context.settings.hang_seconds * 1s),
      mode_(context.settings.on_hang),
      patience_(hang_time_),
      next_quiet_(hang_time_) {}

void HangProbe::between_rounds(Instant now) {
  if (scancel_) return see_to_scancel();
  if (judge_) return collect_answer(now);
  if (mode_ != OnHang::off && now >= next_survey_) consider_asking(now);
}

void HangProbe::consider_asking(Instant now) {
  next_survey_ = now + hang_time_ / 20;
  const bool is_left_to_steps = context_.recorder.step().id == "batch" && runs_srun(context_.table);
  quiet_ = is_left_to_steps ? 0s : quiet_time_of_node(context_.table, context_.recorder);
  if (quiet_ < hang_time_) {
    threatened_.reset();
    next_quiet_ = patience_;
  } else if (quiet_ >= next_quiet_ && context_.recorder.progress().terminated_us == 0) {
    ask(now);
  }
}

void HangProbe::ask(Instant now) {
  // For a step that does not even look hung from here. That costs only this node a moment.
  next_quiet_ = quiet_ + std::min(quiet_, suspected_hang_factor * hang_time_);
  // If the kernel had to kill it, Slurm would take the step for one that ran out of memory.
  const uint64_t memory_bytes = memory_.bytes_left(3 * most_judge_bytes) / 3;
  if (memory_bytes < least_judge_bytes) return;
  context_.scheduler.run_round(Looks::all);
  context_.scheduler.save(now);
  Words arguments{"watch", context_.scheduler.spool_file()};
  if (may_cancel()) arguments.emplace_back("--may-cancel");
  try {
    judge_.emplace(jobwake_command(context_.assignment, context_.store, arguments),
                   variables_of(context_.assignment));
    judge_->limit_memory(memory_bytes);
    judge_deadline_ = now + longest_judgement;
  } catch (const std::system_error& error) {
    context_.recorder.add_problem(fmt::format("the job is not watched for a hang: {}", error.what()));
  }
}

void HangProbe::collect_answer(Instant now) {
  Child& judge = judge_.value();
  const std::optional<int> code = judge.finish(now);
  if (!judge.has_closed_output() && now < judge_deadline_) return;
  const std::string bytes = judge.out();
  judge_.reset();
  if (code != 0) {
    next_quiet_ = 2 * quiet_;
    return;
  }
  act_on(wire::Decoder(max_hang_answer_bytes).decode<HangAnswer>(bytes), now);
}

void HangProbe::act_on(const HangAnswer& answer, Instant now) {
  const Duration duration = answer.duration_us * 1us;
  // Slurm is asked ever more rarely.
  if (answer.has_asked_slurm) next_quiet_ = 2 * quiet_;
  if (!answer.is_hung) {
    threatened_.reset();
    if (answer.has_asked_slurm) patience_ = next_quiet_;
    return;
  }
  const Duration needed =
      answer.is_convincing || duration < hang_time_ ? hang_time_ : suspected_hang_factor * hang_time_;
  if (duration < needed) {
    next_quiet_ = std::min(next_quiet_, quiet_ + needed - duration + hang_time_ / 20);
    return;
  }
  const bool can_end = may_cancel() && answer.may_cancel != HangAnswer::Scope::nothing;
  // The warning must have been of this very hang.
  if (!can_end || (threatened_ && duration < now - *threatened_)) threatened_.reset();
  if (!threatened_) {
    if (can_end || !has_warned_) warn(answer, now);
  } else if (now - *threatened_ >= hang_time_ && context_.announcer.is_heard()) {
    cancel(answer);
  }
}

void HangProbe::warn(const HangAnswer& answer, Instant now) {
  std::vector<std::string> lines = answer.lines;
  if (may_cancel() && answer.may_cancel != HangAnswer::Scope::nothing) {
    threatened_ = now;
    next_quiet_ = quiet_time_of_node(context_.table, context_.recorder) + hang_time_;
  }
  if (threatened_ && mode_ == OnHang::cancel) {
    lines.push_back(
        fmt::format("Unless it makes progress within {} s, it will be cancelled, {}.", hang_time_ / 1s,
                    context_.settings.on_hang_is_policy ? "by the site's policy" : "as on-hang=cancel asks"));
  }
  if (!std::exchange(has_warned_, true) || mode_ == OnHang::cancel) context_.announcer.say(lines);
  if (!may_cancel()) mode_ = OnHang::off;
  record(HangAction::warned);
}

void HangProbe::cancel(const HangAnswer& answer) {
  if (std::exchange(mode_, OnHang::off) == OnHang::trial) return record(HangAction::spared_in_trial);
  // It must be in the spool before Slurm's signal comes.
  record(context_.settings.on_hang_is_policy ? HangAction::cancelled_by_policy
                                             : HangAction::cancelled_by_option);
  const Step& step = context_.recorder.step();
  if (step.job_id == 0) {
    const auto launcher = parse_number<pid_t>(std::string_view(step.job).substr(step.job.find('-') + 1));
    if (launcher) ::kill(*launcher, SIGTERM);
    return;
  }
  // The plain id of an array's last task is that of the whole array.
  const std::string target = answer.may_cancel == HangAnswer::Scope::job ? step.job : step_name(step);
  try {
    scancel_.emplace(Words{"/usr/bin/env", "scancel", target}, variables_of(context_.assignment));
  } catch (const std::system_error& error) {
    context_.announcer.say({fmt::format("It could not be cancelled: {}.", error.what())});
    record(HangAction::warned);
  }
}

void HangProbe::see_to_scancel() {
  Child& scancel = scancel_.value();
  const std::optional<int> code = scancel.finish(Clock::now());
  if (!scancel.has_closed_output()) return;
  // Slurm's signal may have reached scancel too.
  if (code.value_or(0) != 0) {
    context_.announcer.say({fmt::format("It could not be cancelled: {}.", trim(scancel.err()))});
    record(HangAction::warned);
  }
  scancel_.reset();
}

void HangProbe::record(HangAction action) {
  context_.recorder.progress().hang_action = action;
  context_.scheduler.checkpoint_soon();
  context_.scheduler.save(Clock::now());
}

}  // namespace jobwake
