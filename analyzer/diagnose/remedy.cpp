#include "analyzer/diagnose/remedy.hpp"

#include <fmt/format.h>

#include <csignal>

#include "analyzer/diagnose/words.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string remedy_for_failure(const Diagnosis& diagnosis, const std::string& place) {
  const FirstFailure& failure = *diagnosis.failure;
  if (failure.kind == FirstFailure::Kind::out_of_memory)
    return "Ask for more memory with --mem, run fewer ranks per node, or find what makes that rank grow.";
  if (failure.kind == FirstFailure::Kind::signal)
    return "Find out what sent the signal: a limit, the node's out-of-memory killer, or a person.";
  if (failure.notice && failure.notice->stack_overflow) {
    return "Look for endless recursion or a large local array; or raise `ulimit -s`, and OMP_STACKSIZE for "
           "threads.";
  }
  if (!failure.notice)
    return "Read the job's output. An exact stack needs the rank library, which static programs and "
           "inject=off lack.";
  return fmt::format(
      "Read the job's output{}. To debug the failing rank, run again with --profile-calls=hold=abort.",
      place.empty() ? "" : " and look at " + place);
}

}  // namespace

std::string remedy_sentence(const Diagnosis& diagnosis) {
  if (diagnosis.recording_may_come)
    return "If it is profiled, its first recording comes once it has run for about 10 s. Ask again then.";
  if (diagnosis.by_slurm_alone)
    return "To get ranks and lines next time, add --profile-calls to sbatch or srun.";
  const std::string place =
      diagnosis.culprits.empty()
          ? ""
          : printable(own_place(diagnosis, diagnosis.stacks[diagnosis.culprits.front().stack()]));
  if (diagnosis.failure) return remedy_for_failure(diagnosis, place);
  if (diagnosis.verdict == Verdict::node_failure)
    return "Tell the admins, and run again without that node (--exclude).";
  const std::string job = printable(shell_word(diagnosis.title));
  if (!diagnosis.near_misses.empty()) return "Give that send and that receive the same tag and communicator.";
  if (!diagnosis.wait_cycles.empty())
    return fmt::format(
        "Break the cycle{}: change the order of the sends and receives, or use MPI_Sendrecv or MPI_Irecv.",
        place.empty() ? "" : " at " + place);
  if (diagnosis.hang) {
    const std::string look =
        place.empty() ? "Find out what the ranks wait for" : "Find out what " + place + " waits for";
    if (!diagnosis.still_running || diagnosis.culprits.empty()) return look + ".";
    return fmt::format("{}: jobwake attach {} --rank {}", look, job, diagnosis.culprits.front().rank);
  }
  if (diagnosis.verdict == Verdict::cancelled && diagnosis.teardown_signal == SIGKILL &&
      diagnosis.slurm_state != JobState::cancelled) {
    return "If no one cancelled it, read the job's output: an MPI library can end a step in the same way.";
  }
  if (diagnosis.verdict == Verdict::timeout)
    return "Ask for more time. To see where the time goes: jobwake report " + job;
  return "To see where the time goes: jobwake report " + job;
}

}  // namespace jobwake
