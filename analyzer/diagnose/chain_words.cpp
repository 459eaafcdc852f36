#include "analyzer/diagnose/chain_words.hpp"

#include <fmt/format.h>
#include <csignal>

#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/demangle.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Kind = Blocker::Kind;

std::string process_words(const ProcessThread& each) {
  std::string name = fmt::format("{} (pid {})", each.program, each.pid);
  switch (each.kinship) {
    case Kinship::same:
    case Kinship::other_rank: return fmt::format("rank {}", each.rank);
    case Kinship::child: return "the child " + name;
    case Kinship::parent: return "the parent " + name;
    case Kinship::other: break;
  }
  return name;
}

std::string who(const ProcessThread& each) {
  if (each.thread.main) return process_words(each);
  return fmt::format("thread {}{}", each.thread.tid,
                     each.kinship == Kinship::same ? "" : " of " + process_words(each));
}

std::string capitalized(std::string text) {
  // A program keeps its name.
  if (starts_with_any(text, {"the ", "thread ", "rank "}))
    text.front() = static_cast<char>(std::toupper(text.front()));
  return text;
}

/// A function without a line, as in seq+0x3400, says nothing.
std::string line_words(const Diagnosis& diagnosis, StackId id) {
  const Stack& stack = diagnosis.stacks[id];
  const bool is_named =
      stack.own_frame && !diagnosis.function_at(stack.frames[*stack.own_frame]).is_unnamed();
  return is_named ? own_place(diagnosis, stack) : "";
}

std::string death_words(const Diagnosis& diagnosis, const DeadWorker& worker) {
  const std::string place = line_words(diagnosis, worker.stack);
  return (worker.signal == 0         ? fmt::format("exited with code {}", worker.exit_code)
          : worker.signal == SIGKILL ? "was killed by SIGKILL"
                                     : "died of " + signal_name(worker.signal)) +
         (place.empty() ? "" : " in " + place);
}

std::string coroutine_words(const Diagnosis& diagnosis, const std::vector<StackId>& coroutines) {
  constexpr size_t most_named = 3;
  std::vector<std::string> places;
  for (const StackId id : std::span(coroutines).first(std::min(coroutines.size(), most_named)))
    places.push_back(own_place(diagnosis, diagnosis.stacks[id]));
  return join(places, ", ") + (coroutines.size() > most_named ? " and more" : "");
}

/// For a wait that the next thread could end.
std::string link_words(const WaitStep& step, const WaitStep& next) {
  const bool is_itself = &next == &step;
  const std::string other = is_itself ? "it" : who(next.waiter);
  const std::string any =
      step.alternatives == 0 ? other : fmt::format("{} or one of {} more", other, step.alternatives);
  const std::string pipe = step.name.empty() ? "a pipe" : "the FIFO " + step.name;
  switch (step.waiter.thread.awaits) {
    case Kind::mutex:
      return fmt::format("waits for the mutex {}, which {} holds{}", demangle(step.name), other,
                         is_itself ? " itself" : "");
    case Kind::file_lock:
      return fmt::format("waits for the lock on {}, which {} holds{}", step.name, other,
                         is_itself ? " itself" : "");
    case Kind::pipe_reader:
      return fmt::format("writes to {} that is full, and that {} does not read", pipe, other);
    case Kind::pipe_writer: return fmt::format("waits for {} to write to {}", any, pipe);
    case Kind::pool: return "waits for a result of " + any;
    default: return fmt::format("waits for {} to end", any);
  }
}

/// For the chain's last step; empty if nothing is known but its place.
std::string end_words(const Diagnosis& diagnosis, const WaitChain& chain) {
  const WaitStep& last = chain.steps.back();
  if (const std::optional<DeadWorker>& worker = chain.dead_worker)
    return fmt::format("waits for a result, but its worker (pid {}) {}", worker->pid,
                       death_words(diagnosis, *worker));
  if (!chain.coroutines.empty())
    return "has an idle event loop, whose coroutines wait in " + coroutine_words(diagnosis, chain.coroutines);
  switch (last.waiter.thread.awaits) {
    case Kind::mutex:
      return fmt::format("waits for the mutex {}, which no living thread is known to hold",
                         demangle(last.name));
    case Kind::file_lock:
      return fmt::format("waits for the lock on {}, which {}", last.name,
                         last.outsider.empty() ? "may be held on another node"
                                               : last.outsider + " holds, outside of the step");
    case Kind::fifo_partner:
      return fmt::format("opens the FIFO {}, whose other end nothing has opened", last.name);
    case Kind::file: return "waits for the file system, on " + last.name;
    case Kind::step:
      return diagnosis.step.ends_with("batch")
                 ? "waits for Slurm to have CPUs, memory or GPUs free for its step"
                 : fmt::format("waits for CPUs for a new step, while step {} holds them", diagnosis.step);
    default: return "";
  }
}

Cause hang_cause(std::string kind, std::string message, std::string next_step) {
  return {std::move(kind), std::move(message), std::move(next_step), Cause::Form::ending};
}

Cause of_cycle(const WaitChain& chain, const std::string& at) {
  const auto cycle = std::span(chain.steps).subspan(chain.cycle_start.value());
  const auto has = [&](Kind kind) {
    return std::ranges::any_of(cycle,
                               [&](const WaitStep& step) { return step.waiter.thread.awaits == kind; });
  };
  if (has(Kind::pipe_reader))
    return hang_cause(
        "deadlock", "a process waits for one whose output it does not read",
        fmt::format("Read all that the other process writes or puts in a queue before waiting for it{}.",
                    at));
  const bool only_locks = !has(Kind::thread_end) && !has(Kind::child_end) && !has(Kind::pipe_writer);
  if (only_locks && cycle.size() == 1)
    return hang_cause("deadlock", "a thread waits for a lock that it holds",
                      fmt::format("Release the lock before taking it again{}.", at));
  if (only_locks)
    return hang_cause("deadlock", "threads take locks in different orders",
                      "Take those locks in the same order everywhere.");
  return hang_cause("deadlock", "threads or processes wait for each other in a cycle",
                    fmt::format("Break that cycle{}.", at));
}

}  // namespace

StackId place_of_cause(const WaitChain& chain) {
  if (chain.dead_worker && chain.dead_worker->stack != unknown_stack) return chain.dead_worker->stack;
  if (!chain.coroutines.empty()) return chain.coroutines.front();
  if (chain.cycle_start) return chain.steps[*chain.cycle_start].waiter.thread.stack;
  return chain.steps.back().waiter.thread.stack;
}

std::string chain_sentence(const Diagnosis& diagnosis) {
  if (!diagnosis.chain) return "";
  const WaitChain& chain = *diagnosis.chain;
  constexpr size_t most_told = 5;
  std::vector<std::string> sentences;
  for (size_t i = 0; i < std::min(chain.steps.size(), most_told); ++i) {
    const WaitStep& step = chain.steps[i];
    const std::optional<size_t> next = i + 1 < chain.steps.size() ? i + 1 : chain.cycle_start;
    const std::string words = next ? link_words(step, chain.steps[*next]) : end_words(diagnosis, chain);
    const std::string place = line_words(diagnosis, step.waiter.thread.stack);
    const std::string subject = capitalized(who(step.waiter));
    // The line before has the place of the culprit's first thread.
    const bool is_told =
        diagnosis.hang && i == 0 && step.waiter.thread.tid == diagnosis.culprits.front().threads.front().tid;
    if (!words.empty()) {
      sentences.push_back(
          fmt::format("{}{} {}.", subject, is_told || place.empty() ? "" : ", in " + place + ",", words));
    } else if (!is_told) {
      sentences.push_back(fmt::format("{} is {}.", subject, activity_phrase(diagnosis, step.waiter.thread)));
    }
  }
  if (chain.steps.size() > most_told) sentences.emplace_back("The rest is in --format json.");
  return (chain.is_deadlock ? "This is a deadlock. " : "") + join(sentences, " ");
}

std::optional<Cause> cause_of_chain(const Diagnosis& diagnosis) {
  if (!diagnosis.chain) return std::nullopt;
  const WaitChain& chain = *diagnosis.chain;
  const WaitStep& last = chain.steps.back();
  const std::string place = line_words(diagnosis, diagnosis.cause_stack);
  const std::string at = place.empty() ? "" : ", in " + place;
  if (chain.is_deadlock) return of_cycle(chain, at);
  if (const std::optional<DeadWorker>& worker = chain.dead_worker) {
    const std::string look =
        worker->signal == SIGKILL ? "If memory ran out, ask for more or use fewer workers."
        : worker->stack == unknown_stack || place.empty() ? "Find out why the worker ended."
                                                          : "Look at " + place + ".";
    return hang_cause(
        "worker_died", "a worker " + death_words(diagnosis, *worker),
        look + (last.waiter.thread.awaits == Kind::pool ? " multiprocessing.Pool waits for a lost task for "
                                                          "ever; ProcessPoolExecutor raises an error."
                                                        : ""));
  }
  if (!chain.coroutines.empty())
    return hang_cause("coroutines_pending", "no coroutine can go on",
                      fmt::format("Look at what should complete the await{}.", at));
  if (chain.cycle_start) return std::nullopt;
  switch (last.waiter.thread.awaits) {
    case Kind::file_lock:
      return hang_cause("file_locked", "another process holds the lock on " + last.name,
                        "End the holder of that lock, or give this job a file of its own.");
    case Kind::fifo_partner:
      return hang_cause("fifo_unopened", "nothing has opened the other end of " + last.name,
                        "Start the program that should open that FIFO, on the same node.");
    case Kind::step:
      if (diagnosis.step.ends_with("batch")) return std::nullopt;
      return hang_cause("step_waits_for_cpus", "an srun inside a step waits for the CPUs of that step",
                        "Add --overlap to the inner srun, or run the outer command without srun.");
    default: return std::nullopt;
  }
}

}  // namespace jobwake
