#include "analyzer/diagnose/ending_causes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

#include "analyzer/account/ending/singletons.hpp"
#include "analyzer/diagnose/chain_words.hpp"
#include "analyzer/format/amounts.hpp"

namespace jobwake {
namespace {

Cause ending(std::string kind, std::string message, std::string next_step = "") {
  return {std::move(kind), std::move(message), std::move(next_step), Cause::Form::ending};
}

std::optional<Cause> of_fault(const FirstFailure& failure) {
  if (failure.notice && !failure.notice->is_fault()) return std::nullopt;
  const std::string text = fault_text(failure);
  if (failure.notice && failure.notice->stack_overflow) {
    return ending(
        "stack_overflow", text,
        "Look for endless recursion or a large local array; or raise `ulimit -s`, and OMP_STACKSIZE "
        "for threads.");
  }
  switch (failure.code) {
    case SIGSEGV: return ending("segmentation_fault", text);
    case SIGBUS: return ending("bus_error", text);
    case SIGFPE: return ending("arithmetic_error", text);
    case SIGILL: return ending("illegal_instruction", text);
    default: return std::nullopt;
  }
}

std::optional<Cause> of_hang(const Diagnosis& diagnosis) {
  if (diagnosis.hang_mismatch) return ending("collective_mismatch", "the ranks' collective calls differ");
  if (!diagnosis.near_misses.empty()) return ending("message_mismatch", "a send and a receive nearly match");
  if (!diagnosis.wait_cycles.empty()) return ending("deadlock", "ranks wait for each other in a cycle");
  if (!diagnosis.abandoned.empty())
    return ending("peer_finalized", "a rank waits for one that has called MPI_Finalize");
  if (diagnosis.hang->in_different_collectives) {
    return ending(
        "collective_mismatch", "the ranks wait in different collective calls",
        "Have all ranks make the same collective calls in the same order, and as many backward passes. "
        "Look for a call under a condition, and for ranks with fewer batches.");
  }
  return cause_of_chain(diagnosis);
}

std::optional<Cause> of_signal(int signal) {
  switch (signal) {
    case SIGXCPU:
      return Cause{"cpu_time_limit", "its limit of CPU time ran out",
                   "Raise `ulimit -t` where you submit the job, or submit it with --propagate=NONE."};
    case SIGXFSZ:
      return Cause{"file_too_large", "a file grew beyond the limit of its size",
                   "Raise `ulimit -f`, or write smaller files."};
    case SIGPIPE:
      return Cause{"broken_pipe", "it wrote to a pipe or a socket whose reader had gone",
                   "Find out why the reader ended first."};
    case SIGUSR1:
    case SIGUSR2:
      return Cause{"unhandled_signal", "it has no handler for that signal",
                   "If sbatch's --signal sent it as a warning, give the program a handler for it."};
    default: return std::nullopt;
  }
}

/// As --mem takes it, rounded up.
std::string memory_option(uint64_t bytes) {
  constexpr uint64_t step_mib = 100;
  const uint64_t mib = (bytes >> 20) + (bytes % (1 << 20) != 0 ? 1 : 0);
  return mib >= 4096 ? fmt::format("--mem={}G", (mib + 1023) / 1024)
                     : fmt::format("--mem={}M", (mib + step_mib - 1) / step_mib * step_mib);
}

/// Some runtimes reserve far more than they will use, and any program may reserve more later.
Cause of_memory(uint64_t limit_bytes, uint64_t more_bytes) {
  constexpr uint64_t most_believed_factor = 32;
  if (limit_bytes == 0) {
    return ending(
        "out_of_memory", "it ran out of memory",
        "Ask for more memory with --mem, run fewer ranks per node, or find what makes that rank grow.");
  }
  const std::string message =
      "it needed more than its " + bytes_text(static_cast<double>(limit_bytes)) + " on a node";
  const uint64_t reserved_bytes = limit_bytes + more_bytes;
  const uint64_t advised_bytes = reserved_bytes + reserved_bytes / 10;
  if (advised_bytes > 2 * limit_bytes && reserved_bytes < most_believed_factor * limit_bytes) {
    return ending("out_of_memory", message,
                  fmt::format("Ask for {}: it had reserved about {} there. Or run fewer ranks per node.",
                              memory_option(advised_bytes), bytes_text(static_cast<double>(reserved_bytes))));
  }
  return ending("out_of_memory", message,
                fmt::format("Try {}, twice what it had. If it grows without end, look for a leak.",
                            memory_option(2 * limit_bytes)));
}

/// Open MPI may leave its message to a daemon, but it exits with the error's class.
std::optional<Cause> of_open_mpis_code(const Diagnosis& diagnosis) {
  constexpr std::string_view classes[] = {"",     "BUFFER",  "COUNT", "TYPE",    "TAG", "COMM",
                                          "RANK", "REQUEST", "ROOT",  "GROUP",   "OP",  "TOPOLOGY",
                                          "DIMS", "ARG",     "",      "TRUNCATE"};
  const FirstFailure& failure = diagnosis.failure.value();
  const Stack& stack = diagnosis.stacks[diagnosis.cause_stack];
  const bool is_open_mpis = std::ranges::any_of(stack.frames, [&](uint32_t frame) {
    const std::string& name = diagnosis.function_at(frame).name;
    return name.starts_with("ompi_errhandler") || name.starts_with("ompi_mpi_errors_are_fatal");
  });
  const auto code = static_cast<size_t>(failure.code);
  if (!is_open_mpis || !failure.notice || failure.notice->kind == Failure::Kind::signal ||
      code >= std::size(classes) || classes[code].empty())
    return std::nullopt;
  const std::string call =
      stack.communication ? diagnosis.function_at(stack.frames[*stack.communication]).name : "an MPI call";
  return Cause{std::string(kind_of_mpi_error), fmt::format("MPI_ERR_{}, in {}", classes[code], call),
               "Check the arguments of that call."};
}

}  // namespace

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

std::optional<Cause> cause_of_ending(const Diagnosis& diagnosis, uint64_t more_memory_bytes) {
  if (diagnosis.step_verdict == Verdict::out_of_memory)
    return of_memory(diagnosis.memory_limit_bytes, more_memory_bytes);
  if (const std::optional<FirstFailure>& failure = diagnosis.failure) {
    if (failure->kind == EndKind::crash) return of_fault(*failure);
    if (failure->kind == EndKind::signal) return of_signal(failure->code);
    if (failure->kind == EndKind::mpi_error) return of_open_mpis_code(diagnosis);
  }
  if (diagnosis.lone_ranks > 0) {
    return ending("singleton_ranks", "each rank was rank 0 of 1 in MPI_COMM_WORLD",
                  std::string(advice_to_singletons));
  }
  if (diagnosis.hang) return of_hang(diagnosis);
  if (diagnosis.failure) return std::nullopt;
  if (diagnosis.late_crash) return of_fault(diagnosis.late_crash->failure);
  if (diagnosis.step_verdict == Verdict::timeout) return ending("time_limit", "it reached its time limit");
  const bool is_confirmed = diagnosis.slurm_state == JobState::node_fail || diagnosis.by_slurm_alone;
  if (diagnosis.step_verdict == Verdict::node_failure && is_confirmed)
    return ending("node_failure", "a node failed");
  return std::nullopt;
}

}  // namespace jobwake
