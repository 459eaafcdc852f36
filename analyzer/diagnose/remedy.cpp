#include "analyzer/diagnose/remedy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "analyzer/account/mpi/mismatch_words.hpp"
#include "analyzer/diagnose/failure_words.hpp"
#include "analyzer/diagnose/words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string remedy_for_failure(const Diagnosis& diagnosis, const FirstFailure& failure) {
  const std::string place = printable(cause_place(diagnosis));
  if (failure.kind == EndKind::signal)
    return "Find out what sent the signal: a limit, the node's out-of-memory killer, or a person.";
  const bool has_message = diagnosis.cause && diagnosis.cause->form != Cause::Form::ending;
  if (has_message && diagnosis.cause->form != Cause::Form::withheld)
    return place.empty() ? "Mend what that message says." : fmt::format("Look at {}.", place);
  if (!failure.notice) {
    return "Read the job's output. For the last words and the exact stack, the rank library must reach the "
           "program, which it does not in a static one or with inject=off.";
  }
  const std::string look = place.empty() ? "Read the job's output." : fmt::format("Look at {}.", place);
  const bool has_stack_to_hold =
      !failure.notice->is_minor && !failure.notice->returned_from_main && !has_message;
  return look +
         (has_stack_to_hold ? " To debug the failing rank, run again with --profile-calls=hold=abort." : "");
}

}  // namespace

std::string remedy_sentence(const Diagnosis& diagnosis) {
  if (diagnosis.recording_may_come)
    return "If it is profiled, its first recording comes once it has run for about 10 s. Ask again then.";
  if (diagnosis.cause && !diagnosis.cause->next_step.empty()) return printable(diagnosis.cause->next_step);
  if (diagnosis.by_slurm_alone)
    return "To get ranks and lines next time, add --profile-calls to sbatch or srun.";
  const std::string place =
      diagnosis.culprits.empty()
          ? ""
          : printable(own_place(diagnosis, diagnosis.stacks[diagnosis.culprits.front().stack()]));
  if (diagnosis.failure) return remedy_for_failure(diagnosis, *diagnosis.failure);
  if (diagnosis.late_crash && !diagnosis.hang)
    return "What it was writing then may be cut off. Look at how it handles the signal that ends it.";
  if (diagnosis.step_verdict == Verdict::node_failure)
    return "Tell the admins, and run again without that node (--exclude).";
  const std::string job = printable(shell_word(diagnosis.title));
  if (diagnosis.hang_mismatch) return mismatch_remedy(diagnosis.mismatches[*diagnosis.hang_mismatch]);
  if (!diagnosis.near_misses.empty()) return "Give that send and that receive the same tag and communicator.";
  if (!diagnosis.wait_cycles.empty() &&
      std::ranges::any_of(diagnosis.wait_cycles.front(),
                          [](const RankMessage& step) { return !step.collective.empty(); }))
    return "Have those ranks make their collective calls, sends and receives in an order that they agree on.";
  if (!diagnosis.wait_cycles.empty())
    return fmt::format(
        "Break the cycle{}: change the order of the sends and receives, or use MPI_Sendrecv or MPI_Irecv.",
        place.empty() ? "" : " at " + place);
  if (!diagnosis.abandoned.empty()) {
    const bool is_send = diagnosis.abandoned.front().message.is_send;
    return fmt::format("Give the {}{} its {}, or leave it out.", is_send ? "send" : "receive",
                       place.empty() ? "" : " in " + place, is_send ? "receive" : "send");
  }
  if (!diagnosis.hang && !diagnosis.mismatches.empty()) return mismatch_remedy(diagnosis.mismatches.front());
  if (diagnosis.hang) {
    const std::string look =
        place.empty() ? "Find out what the ranks wait for" : "Find out what " + place + " waits for";
    if (!diagnosis.still_running || diagnosis.culprits.empty()) return look + ".";
    return fmt::format("{}: jobwake attach {} --rank {}", look, job, diagnosis.culprits.front().rank);
  }
  if (diagnosis.step_verdict == Verdict::cancelled && diagnosis.teardown_signal == SIGKILL &&
      diagnosis.slurm_state != JobState::cancelled) {
    return "If no one cancelled it, read the job's output: an MPI library or a kill -9 of all ranks ends a "
           "step "
           "in the same way.";
  }
  if (diagnosis.job.all_run_count() > 1)
    return "To see where the time of all runs goes: jobwake report --all-runs " + job;
  if (diagnosis.step_verdict == Verdict::timeout)
    return "Ask for more time. To see where the time goes: jobwake report " + job;
  return "To see where the time goes: jobwake report " + job;
}

}  // namespace jobwake
