#include "analyzer/nightly/signature.hpp"

#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Without the marks of the compiler's copies, such as .cold and .isra.0.
std::string plain_name(const Function& function) {
  const std::string name = short_function_name(function.name);

  return name.substr(0,
                     std::min(name.find(" [clone"), function.is_unnamed() ? name.size() : name.find('.', 1)));
}

/// The program's innermost three functions. `main` alone would say nothing of which program it is.
std::string place_of(const Diagnosis& diagnosis, const Stack& stack, const std::string& application) {
  constexpr size_t most_frames = 3;
  std::vector<std::string> names;
  for (size_t frame = stack.own_frame.value_or(stack.frames.size());
       frame < stack.frames.size() && names.size() < most_frames; ++frame) {
    const Function& function = diagnosis.function_at(stack.frames[frame]);
    if (!diagnosis.names.is_of_program(stack.frames[frame])) break;
    const std::string name = plain_name(function);
    if (names.empty() || names.back() != name) names.push_back(name);
    if (name == "main" || name == "MAIN__") break;
  }
  if (names.size() > 1) return "in " + join(names, " < ");
  return names.empty() ? "of " + application : fmt::format("in {} of {}", names.front(), application);
}

std::string event_of(const FirstFailure& failure) {
  switch (failure.kind) {
    case FirstFailure::Kind::out_of_memory: return "out-of-memory kill";
    case FirstFailure::Kind::mpi_abort: return fmt::format("MPI_Abort({})", failure.code);
    case FirstFailure::Kind::mpi_error: return "fatal MPI error";
    case FirstFailure::Kind::exit: return fmt::format("exit({})", failure.code);
    case FirstFailure::Kind::early_exit: return "exit before MPI_Finalize";
    default: break;
  }
  if (failure.uncaught_exception) return "uncaught exception";
  return failure.notice && failure.notice->stack_overflow ? "stack overflow" : signal_name(failure.code);
}

}  // namespace

std::optional<FailureSummary> summarize_failure(const Diagnosis& diagnosis, const std::string& application) {
  if (diagnosis.verdict == Verdict::node_failure)
    return FailureSummary{Verdict::node_failure, "a node went silent", diagnosis.silent_nodes};
  if (!diagnosis.failure && !diagnosis.hang) {
    if (diagnosis.verdict == Verdict::timeout)
      return FailureSummary{Verdict::timeout, "time limit of " + application};
    if (diagnosis.verdict != Verdict::out_of_memory) return std::nullopt;
    return FailureSummary{Verdict::out_of_memory, "out-of-memory kill of " + application};
  }
  std::vector<std::string> nodes;
  nodes.reserve(diagnosis.culprits.size());
  for (const RankPosition& culprit : diagnosis.culprits) nodes.push_back(culprit.node);
  const RankPosition* first = diagnosis.culprits.empty() ? nullptr : &diagnosis.culprits.front();
  // The last sample before a kill is anywhere.
  const bool placed = first && (first->exact || !diagnosis.failure);
  return FailureSummary{
      diagnosis.failure ? diagnosis.verdict : Verdict::hang,
      fmt::format(
          "{} {}", diagnosis.failure ? event_of(*diagnosis.failure) : "hang",
          place_of(diagnosis, diagnosis.stacks[placed ? first->stack() : unknown_stack], application)),
      format_node_list(nodes), first && first->rank == 0};
}

}  // namespace jobwake
