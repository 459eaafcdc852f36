#include "analyzer/diagnose/failure_words.hpp"

#include <fmt/format.h>

#include "analyzer/diagnose/cause_finder.hpp"
#include "analyzer/diagnose/ending_causes.hpp"
#include "analyzer/diagnose/words.hpp"
#include "analyzer/format/amounts.hpp"
#include "lib/frames/shells.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string script_line_text(std::string_view file, uint32_t line) {
  if (is_shell_program(file)) return fmt::format("line {} of the shell's command", line);
  const std::string_view name = base_name(file);
  return fmt::format("line {} of {}", line, name == "slurm_script" ? "the job script" : name);
}

bool is_in_script(const Diagnosis& diagnosis) {
  const Stack& stack = diagnosis.stacks[diagnosis.cause_stack];
  return stack.own_frame && diagnosis.function_at(stack.frames[*stack.own_frame]).name == script_function;
}

/// With a blank before it, unless it is empty.
std::string at_cause_place(const Diagnosis& diagnosis) {
  const std::string place = cause_place(diagnosis);
  return place.empty() ? "" : (is_in_script(diagnosis) ? " at " : " in ") + place;
}

std::string who_failed(const FirstFailure& failure, const RankPosition& culprit) {
  const std::optional<Failure>& notice = failure.notice;
  const bool is_shell = notice && notice->is_shell;
  std::string program = notice && !notice->program.empty() ? notice->program : culprit.program;
  if (failure.relay && failure.relay->is_shell && !failure.relay->latest_child_name.empty())
    program = failure.relay->latest_child_name;
  if (failure.is_in_job_script) {
    if (is_shell) return notice->is_task ? "Its script" : "A command";
    return fmt::format("{} on {}", program.empty() ? "Its script" : program, culprit.node);
  }
  const bool is_behind_wrapper = notice && !notice->is_task && !notice->peers_depend && !is_shell;
  return ranks_text({culprit.rank}, culprit.node) + (is_behind_wrapper ? " (" + program + ")" : "");
}

std::string growth(const Diagnosis& diagnosis) {
  if (diagnosis.memory.empty()) return "";
  const auto limit_bytes = static_cast<double>(diagnosis.memory_limit_bytes);
  return fmt::format(", having grown to {} or more{}",
                     bytes_text(static_cast<double>(diagnosis.memory.back().rss_bytes)),
                     limit_bytes == 0 ? "" : " of the step's " + bytes_text(limit_bytes) + " there");
}

std::string how_it_failed(const Diagnosis& diagnosis, const FirstFailure& failure,
                          const RankPosition& culprit) {
  const Stack& stack = diagnosis.stacks[culprit.stack()];
  const std::string own = at_cause_place(diagnosis);
  switch (failure.kind) {
    case EndKind::out_of_memory: return "was killed for lack of memory" + growth(diagnosis);
    case EndKind::crash: {
      const bool shows_callee =
          culprit.exact && !failure.uncaught_exception && !is_in_script(diagnosis) && !stack.frames.empty();
      return "died of " + fault_text(failure) + (shows_callee ? " " + place_phrase(diagnosis, stack) : own);
    }
    case EndKind::mpi_abort: return fmt::format("called MPI_Abort with code {}{}", failure.code, own);
    case EndKind::mpi_error: {
      const bool call_is_named = diagnosis.cause && diagnosis.cause->kind == kind_of_mpi_error &&
                                 diagnosis.cause->form == Cause::Form::statement;
      return "met a fatal MPI error" + (call_is_named ? own : " " + place_phrase(diagnosis, stack));
    }
    case EndKind::signal: return "was killed by " + signal_name(failure.code) + own;
    default: break;
  }
  const char* early = failure.kind == EndKind::early_exit ? " before MPI_Finalize" : "";
  const bool has_returned = culprit.exact && !stack.own_frame && stack.complete && !diagnosis.cause;
  return has_returned ? fmt::format("returned {} from main{}", failure.code, early)
                      : fmt::format("exited with code {}{}{}", failure.code & 0xff, early, own);
}

std::string as_sentence_end(const std::string& text) {
  return text.ends_with('.') || text.ends_with('!') || text.ends_with('?') ? text : text + ".";
}

/// Ends the sentence.
std::string cause_words(const std::optional<Cause>& cause) {
  if (!cause) return ".";
  switch (cause->form) {
    case Cause::Form::ending: return ".";
    case Cause::Form::quotation: return fmt::format(". To quote its last error: \"{}\"", cause->message);
    case Cause::Form::withheld:
      return fmt::format(". The kind of its error is {}; this site records no messages.", cause->kind);
    default: return ": " + as_sentence_end(cause->message);
  }
}

}  // namespace

std::string cause_place(const Diagnosis& diagnosis) {
  const Stack& stack = diagnosis.stacks[diagnosis.cause_stack];
  if (!stack.own_frame) return "";
  const uint32_t frame = stack.frames[*stack.own_frame];
  const Location& location = diagnosis.names.locations[frame];
  if (is_in_script(diagnosis)) return script_line_text(diagnosis.names.files[location.file], location.line);
  // Beside a program's own message, an offset in its file is of no use.
  const bool has_message = diagnosis.cause && diagnosis.cause->form != Cause::Form::ending;
  return has_message && diagnosis.function_at(frame).is_unnamed() ? "" : own_place(diagnosis, stack);
}

std::string culprit_sentence(const Diagnosis& diagnosis) {
  if (diagnosis.culprits.empty() || !diagnosis.failure) return "";
  const RankPosition& culprit = diagnosis.culprits.front();
  const std::string who = who_failed(*diagnosis.failure, culprit);
  if (const std::optional<Cause>& cause = diagnosis.cause; cause && cause->form == Cause::Form::exception) {
    const std::string place = cause_place(diagnosis);
    return place.empty() ? fmt::format("{} raised {}", who, as_sentence_end(cause->message))
                         : fmt::format("{} raised {}, in {}.", who, cause->message, place);
  }
  std::string sentence = fmt::format("{} {}{}", who, how_it_failed(diagnosis, *diagnosis.failure, culprit),
                                     cause_words(diagnosis.cause));
  const bool never_ran = diagnosis.cause && diagnosis.cause->form != Cause::Form::ending &&
                         diagnosis.failure->kind == EndKind::exit;
  if (!culprit.exact && culprit.stack() != unknown_stack && !never_ran)
    sentence +=
        fmt::format(" At its last sample it was {}.", activity_phrase(diagnosis, culprit.threads.front()));
  return sentence;
}

std::vector<std::string> sentences_around_failure(const Diagnosis& diagnosis) {
  std::vector<std::string> sentences;
  if (!diagnosis.cause && !diagnosis.last_line.empty())
    sentences.push_back(fmt::format("Its last line on standard error was \"{}\".", diagnosis.last_line));
  if (diagnosis.cause && !diagnosis.cause->chain.empty()) {
    const Cause& first = diagnosis.cause->chain.front();
    const NamedPlace* place = first.traceback.empty() ? nullptr : &first.traceback.front();
    sentences.push_back(fmt::format(
        "That followed from {}{}.", first.message,
        place ? fmt::format(", in {} ({}:{})", place->function, base_name(place->file), place->line) : ""));
  }
  const std::optional<Failure>& notice = diagnosis.failure.value().notice;
  const bool needs_its_start =
      diagnosis.went_on || !diagnosis.sequel.empty() || cause_place(diagnosis).empty();
  if (notice && notice->started_by.line != 0 && !notice->started_by.file.empty() &&
      !is_in_script(diagnosis) && needs_its_start) {
    sentences.push_back(fmt::format("It was started at {}.",
                                    script_line_text(notice->started_by.file, notice->started_by.line)));
  }
  if (!diagnosis.sequel.empty())
    sentences.push_back("The script went on, and ended on another error: " +
                        as_sentence_end(diagnosis.sequel));
  return sentences;
}

std::string late_crash_sentence(const Diagnosis& diagnosis, const LateCrash& crash) {
  return fmt::format("While it was being ended, rank {} on {} died of {} {}.", crash.rank, crash.node,
                     fault_text(crash.failure), place_phrase(diagnosis, diagnosis.stacks[crash.stack]));
}

}  // namespace jobwake
