#include "analyzer/diagnose/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include "analyzer/diagnose/cause_finder.hpp"
#include "analyzer/diagnose/failure_words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/short_name.hpp"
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
    case EndKind::out_of_memory: return "out-of-memory kill";
    case EndKind::mpi_abort: return fmt::format("MPI_Abort({})", failure.code);
    case EndKind::mpi_error: return "fatal MPI error";
    case EndKind::exit: return fmt::format("exit({})", failure.code);
    case EndKind::early_exit: return "exit before MPI_Finalize";
    default: break;
  }
  if (failure.uncaught_exception) return "uncaught exception";
  return failure.notice && failure.notice->stack_overflow ? "stack overflow" : signal_name(failure.code);
}

/// Numbers, paths and the names of files differ between the tasks of an array, and so does what is in quotes.
/// That is kept where no line tells one error from another.
std::string pattern_of(std::string_view message, bool has_line) {
  std::vector<std::string> words;
  bool in_quotes = false;
  for (const std::string_view word : split(message, ' ')) {
    const std::string_view bare = word.substr(0, word.find_last_not_of(":,.;)") + 1);
    const bool is_type = words.empty() && word.ends_with(':') && word.find('/') == std::string_view::npos;
    const bool is_quoted = in_quotes || bare.starts_with('\'') || bare.starts_with('"');
    in_quotes = is_quoted && !bare.ends_with('\'') && !bare.ends_with('"');
    const bool varies =
        (is_quoted && has_line) || bare.find_first_of("0123456789/.") != std::string_view::npos;
    const bool is_errno = !words.empty() && words.back() == "[Errno";
    if (is_type || is_errno || !varies) {
      words.emplace_back(word);
    } else if (words.empty() || words.back() != "*") {
      words.emplace_back("*");
    }
  }
  return join(words, " ");
}

Signature signature_by_message(const Diagnosis& diagnosis, const Cause& cause,
                               const std::string& application) {
  const Stack& stack = diagnosis.stacks[diagnosis.cause_stack];
  const Function* function =
      stack.own_frame ? &diagnosis.function_at(stack.frames[*stack.own_frame]) : nullptr;
  std::string place;
  bool has_line = false;
  if (!function || function->is_unnamed()) {
    place = "of " + application;
  } else if (function->name == script_function) {
    place = "at " + cause_place(diagnosis);
  } else if (function->interpreted) {
    place = "in " + cause_place(diagnosis);
    has_line = !function->module.starts_with('<');
  } else {
    place = place_of(diagnosis, stack, application);
  }
  const std::string& message = cause.form == Cause::Form::withheld ? cause.kind : cause.message;
  return {fmt::format("{}, {}", pattern_of(message, has_line), place), fmt::format("{}, {}", message, place)};
}

std::optional<std::string> plain_signature(const Diagnosis& diagnosis, const std::string& application) {
  if (diagnosis.step_verdict == Verdict::node_failure) return "a node went silent";
  if (diagnosis.failure || diagnosis.hang) {
    const RankPosition* first = diagnosis.culprits.empty() ? nullptr : &diagnosis.culprits.front();
    // The last sample before a kill is anywhere.
    const bool placed = first && (first->exact || !diagnosis.failure);
    return fmt::format(
        "{} {}", diagnosis.failure ? event_of(*diagnosis.failure) : "hang",
        place_of(diagnosis, diagnosis.stacks[placed ? first->stack() : unknown_stack], application));
  }
  if (diagnosis.step_verdict == Verdict::timeout) return time_limit_signature(application);
  if (diagnosis.step_verdict == Verdict::out_of_memory) return "out-of-memory kill of " + application;
  if (is_failure(diagnosis.verdict)) return unexplained_signature(application);
  return std::nullopt;
}

}  // namespace

std::string time_limit_signature(const std::string& application) { return "time limit of " + application; }

std::string unexplained_signature(const std::string& application) {
  return "a failure outside of the profiled steps of " + application;
}

std::optional<Signature> signature_of(const Diagnosis& diagnosis, const std::string& application) {
  if (diagnosis.failure && diagnosis.cause && diagnosis.cause->form != Cause::Form::ending)
    return signature_by_message(diagnosis, *diagnosis.cause, application);
  const std::optional<std::string> plain = plain_signature(diagnosis, application);
  return plain ? std::optional(Signature{*plain, *plain}) : std::nullopt;
}

}  // namespace jobwake
