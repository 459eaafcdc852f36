#include "analyzer/diagnose/verdict.hpp"

#include <fmt/format.h>

#include <csignal>

#include <algorithm>
#include <span>
#include "analyzer/account/sentences.hpp"
#include "analyzer/diagnose/message_words.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using FailureKind = FirstFailure::Kind;
using Lines = std::vector<std::string>;

std::string time_text(uint64_t time_us) { return duration_text(static_cast<double>(time_us)); }

std::string fault_text(const FirstFailure& failure) {
  std::string name = signal_name(failure.code);
  if (failure.uncaught_exception) return "an uncaught C++ exception";
  if (!failure.notice) return name;
  const Failure& notice = *failure.notice;
  if (notice.sender_pid != 0) return fmt::format("{} from process {}", name, notice.sender_pid);
  const auto cause = static_cast<int32_t>(notice.signal_code);
  if (cause <= 0) return name;
  if (notice.stack_overflow)
    return fmt::format("a stack overflow ({} at address {:#x})", name, notice.address);
  if (cause == SI_KERNEL) return name + " (an invalid or misaligned address)";
  constexpr std::string_view arithmetic[] = {
      "integer division by zero", "integer overflow", "division by zero", "overflow", "underflow",
      "inexact result",           "invalid operation"};
  const std::string_view detail = failure.code == SIGFPE && cause <= FPE_FLTINV ? arithmetic[cause - 1] : "";
  return fmt::format("{}{} at address {:#x}", name, detail.empty() ? "" : fmt::format(" ({})", detail),
                     notice.address);
}

class VerdictWriter {
 public:
  explicit VerdictWriter(const Diagnosis& diagnosis) : d_(diagnosis), job_("Job " + diagnosis.title) {}

  Lines lines() const {
    if (d_.by_slurm_alone) return slurms_word();
    if (d_.failure) return first_failure();
    if (d_.verdict == Verdict::completed) {
      return {
          fmt::format("{} completed after {}: all its ranks exited with 0.", job_, time_text(d_.elapsed_us))};
    }
    if (d_.verdict == Verdict::node_failure && !d_.silent_nodes.empty()) return lost_node();
    return d_.hang ? hang() : no_hang();
  }

 private:
  const char* is() const { return d_.still_running ? "is" : "was"; }
  const char* are() const { return d_.still_running ? "are" : "were"; }

  const RankClass* largest_innocent_class() const {
    const bool any = !d_.classes.empty() && !d_.classes.back().has_culprit &&
                     d_.classes.back().status == RankStatus::alive;
    return any ? &d_.classes.back() : nullptr;
  }

  std::string where_the_most_were() const {
    const RankClass* most = largest_innocent_class();
    if (!most) return "";
    return fmt::format("{} {} {}.", count_of(most->ranks.size(), d_.culprits.empty() ? "rank" : "other rank"),
                       most->ranks.size() == 1 ? is() : are(),
                       activity_phrase(d_, most->first_threads.example));
  }

  /// Follows "Job 1".
  std::string imposed_ending(const JobState& state) const {
    if (d_.verdict == Verdict::timeout) return "ran out of time";
    if (d_.verdict == Verdict::out_of_memory) return "ran out of memory, says Slurm,";
    if (d_.verdict == Verdict::node_failure) return "was ended by the failure of a node";
    if (state == JobState::preempted) return "was preempted";
    if (state == JobState::pending || state == JobState::requeued) return "was requeued";
    if (d_.teardown_signal == SIGINT || d_.teardown_signal == SIGHUP || d_.job.job_id == 0)
      return "was cancelled by " + signal_name(d_.teardown_signal);
    return state == JobState::unknown ? "was cancelled or ran out of time (Slurm no longer knows which)"
                                      : "was cancelled";
  }

  Lines slurms_word() const {
    const SlurmAccount& account = *d_.account;
    std::string ending = imposed_ending(account.state);
    if (d_.verdict == Verdict::out_of_memory) ending = "ran out of memory";
    if (d_.verdict == Verdict::completed) ending = "completed";
    if (d_.verdict == Verdict::running)
      ending = account.state == JobState::pending ? "has not started" : "is running";
    if (d_.verdict == Verdict::crash || d_.verdict == Verdict::failed) {
      ending = account.signal != 0 ? "was killed by " + signal_name(account.signal)
                                   : fmt::format("failed with exit code {}", account.exit_code);
    }
    const bool timed = account.started_unix_s != 0 && account.ended_unix_s >= account.started_unix_s;
    return {
        fmt::format(
            "{} ({}) {}{}{}: Slurm has it as {}.", job_, d_.job.name, ending,
            timed ? " after " + time_text((account.ended_unix_s - account.started_unix_s) * 1'000'000) : "",
            account.started_unix_s != 0 ? " on " + account.node_list : "", account.state.word()),
        d_.recording_may_come  ? "It has no recording yet, so no rank or line can be named."
        : d_.job.steps.empty() ? "It has no recording, so no rank or line can be named."
                               : "Its profiled steps completed; the rest of it was not profiled."};
  }

  std::string what_failed(const RankPosition& culprit) const {
    const FirstFailure& failure = *d_.failure;
    const Stack& stack = d_.stacks[culprit.stack()];
    const std::string own = culprit.exact && stack.own_frame ? " in " + own_place(d_, stack) : "";
    switch (failure.kind) {
      case FailureKind::out_of_memory: return "was killed for lack of memory" + growth();
      case FailureKind::crash:
        return "died of " + fault_text(failure) +
               (!culprit.exact               ? ""
                : failure.uncaught_exception ? own
                                             : " " + place_phrase(d_, stack));
      case FailureKind::mpi_abort: return fmt::format("called MPI_Abort with code {}{}", failure.code, own);
      case FailureKind::mpi_error: return "met a fatal MPI error " + place_phrase(d_, stack);
      case FailureKind::signal: return "was killed by " + signal_name(failure.code);
      default: break;
    }
    const std::string early = failure.kind == FailureKind::early_exit ? " before MPI_Finalize" : "";
    if (culprit.exact && !stack.own_frame && stack.complete)
      return fmt::format("returned {} from main{}", failure.code, early);
    return fmt::format("exited with code {}{}{}", failure.code, early, own);
  }

  std::string growth() const {
    if (d_.memory.empty()) return "";
    return fmt::format(
        ", having grown to {} or more{}", bytes_text(static_cast<double>(d_.memory.back().rss_bytes)),
        d_.memory_limit_bytes == 0
            ? ""
            : " of the step's " + bytes_text(static_cast<double>(d_.memory_limit_bytes)) + " there");
  }

  Lines first_failure() const {
    const FirstFailure& failure = *d_.failure;
    const char* verb = d_.verdict == Verdict::crash           ? "crashed"
                       : d_.verdict == Verdict::abort         ? "was aborted"
                       : d_.verdict == Verdict::out_of_memory ? "ran out of memory"
                                                              : "failed";
    Lines lines{fmt::format("{} {} after {}{}.", job_, verb, time_text(failure.elapsed_us),
                            d_.still_running ? ", and is still running" : "")};
    if (d_.culprits.empty()) return lines;
    const RankPosition& culprit = d_.culprits.front();
    lines.back() += fmt::format(" {} {}.", ranks_text({culprit.rank}, culprit.node), what_failed(culprit));
    if (!culprit.exact && culprit.stack() != unknown_stack) {
      lines.back() +=
          fmt::format(" At its last sample it was {}.", activity_phrase(d_, culprit.threads.front()));
    }
    std::string rest;
    if (d_.culprits.size() > 1) {
      std::vector<uint32_t> others;
      for (const RankPosition& other : std::span(d_.culprits).subspan(1)) others.push_back(other.rank);
      rest = fmt::format("{} did so at the same time ({}). ", count_of(others.size(), "more rank"),
                         short_ranges(others));
    }
    rest += where_the_most_were();
    constexpr uint64_t notable_us = 10'000'000;
    if (d_.outlived_us > notable_us && !d_.still_running)
      rest += fmt::format(" The step went on for another {}.", time_text(d_.outlived_us));
    if (!trim(rest).empty()) lines.emplace_back(trim(rest));
    return lines;
  }

  Lines lost_node() const {
    std::vector<uint32_t> ranks;
    ranks.reserve(d_.culprits.size());
    for (const RankPosition& culprit : d_.culprits) ranks.push_back(culprit.rank);
    const bool confirmed = d_.slurm_state == JobState::node_fail;
    Lines lines{fmt::format(
        "{} {} a node{}: {} went silent{}.", job_, d_.still_running ? "waits for" : "lost",
        confirmed ? "" : " (suspected)", d_.silent_nodes,
        ranks.empty() ? ""
                      : fmt::format(", with rank{} {}", ranks.size() == 1 ? "" : "s", short_ranges(ranks)))};
    if (!d_.culprits.empty() && d_.culprits.front().stack() != unknown_stack) {
      lines.push_back(fmt::format("At its last checkpoint, rank {} was {}.", ranks.front(),
                                  activity_phrase(d_, d_.culprits.front().threads.front())));
    }
    if (std::string most = where_the_most_were(); !most.empty()) lines.push_back(std::move(most));
    return lines;
  }

  std::string culprit_line(const RankClass& odd, bool others_wait) const {
    const bool one = odd.ranks.size() == 1;
    const std::string who = ranks_text(odd.ranks, odd.nodes);
    const ThreadPosition& thread = odd.first_threads.example;
    const std::string arrival =
        others_wait ? fmt::format("{} never arrived: {} ", who, one ? "it" : "they") : who + " ";
    if (odd.status == RankStatus::alive)
      return fmt::format("{}{} {}.", arrival, one ? is() : are(), activity_phrase(d_, thread));
    const std::string own = own_place(d_, d_.stacks[thread.stack]);
    return fmt::format("{}had {}{}.", arrival, odd.status == RankStatus::ended ? "exited" : "gone silent",
                       own.empty() ? "" : " in " + own);
  }

  Lines hang() const {
    const char* doubt = d_.hang->suspected ? " (suspected)" : "";
    Lines lines{d_.still_running
                    ? fmt::format("{} is hung{}.", job_, doubt)
                    : fmt::format("{} {} while hung{}.", job_, imposed_ending(d_.slurm_state), doubt)};
    const RankClass* most = largest_innocent_class();
    if (most) {
      const Stack& stack = d_.stacks[most->first_threads.example.stack];
      const std::string line = stack.own_frame ? line_text(d_.names, stack.frames[*stack.own_frame]) : "";
      lines.back() +=
          fmt::format(" {} {}waited {} {}.", count_of(most->ranks.size(), "rank"),
                      !d_.still_running         ? ""
                      : most->ranks.size() == 1 ? "has "
                                                : "have ",
                      time_text(most->first_threads.least_still_us),
                      line.empty() || !stack.mpi_call
                          ? place_phrase(d_, stack)
                          : fmt::format("in {} ({})", d_.function_at(stack.frames.front()).name, line));
    } else {
      lines.back() += fmt::format(" No rank {} made progress for {}.", d_.still_running ? "has" : "had",
                                  time_text(d_.hang->duration_us));
    }
    constexpr size_t most_named = 3;
    for (const RankClass& odd : d_.classes) {
      if (odd.has_culprit && lines.size() <= most_named) lines.push_back(culprit_line(odd, most != nullptr));
    }
    return lines;
  }

  Lines no_hang() const {
    Lines lines{d_.still_running ? fmt::format("{} is running, after {}.", job_, time_text(d_.elapsed_us))
                                 : fmt::format("{} {} after {}.", job_, imposed_ending(d_.slurm_state),
                                               time_text(d_.elapsed_us))};
    if (const std::string most = where_the_most_were(); !most.empty()) lines.back() += " " + most;
    if (!d_.silent_nodes.empty()) lines.push_back(d_.silent_nodes + " did not answer.");
    for (const RankClass& each : d_.classes) {
      if (each.status == RankStatus::held)
        lines.push_back(fmt::format("{} {} held for a debugger.", ranks_text(each.ranks, each.nodes),
                                    each.ranks.size() == 1 ? is() : are()));
    }
    const RankClass* most = largest_innocent_class();
    if (d_.worker && most && !std::ranges::binary_search(most->ranks, d_.worker->rank)) {
      lines.push_back(fmt::format("{} {} {}.", ranks_text({d_.worker->rank}, d_.worker->node), is(),
                                  activity_phrase(d_, d_.worker->threads.front())));
    }
    if (d_.progressing) lines.back() += fmt::format(" The job {} making progress.", is());
    return lines;
  }

  const Diagnosis& d_;
  std::string job_;
};

}  // namespace

std::vector<std::string> verdict_lines(const Diagnosis& diagnosis) {
  Lines lines = VerdictWriter(diagnosis).lines();
  lines.front() += owner_words(diagnosis.job);
  for (std::string& line : wait_lines(diagnosis)) lines.push_back(std::move(line));
  for (std::string& line : lines) line = printable(line);
  return lines;
}

}  // namespace jobwake
