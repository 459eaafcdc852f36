#include "lib/causes/cause_reader.hpp"

#include <algorithm>

#include "config/policy.hpp"
#include "lib/causes/circumstance_causes.hpp"
#include "lib/causes/error_lines.hpp"
#include "lib/causes/python_traceback.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// An error is often followed by a hint or a line of usage.
constexpr size_t last_error_lines = 4;
constexpr size_t last_output_lines = 2;
/// How rules know a shell, which goes by the name of its script.
constexpr std::string_view any_shell = "sh";

bool applies(const CauseRule& rule, const Testimony& testimony) {
  return (!testimony.is_fault || rule.after_faults) &&
         (rule.programs.empty() || matches_any(rule.programs, testimony.program)) &&
         (rule.statuses.empty() || std::ranges::count(rule.statuses, testimony.status) > 0);
}

uint32_t number_in(const Match& match, std::string_view group) {
  return parse_number<uint32_t>(match.group(group)).value_or(0);
}

Cause cause_by(const CauseRule& rule, const Match& match, std::string_view text) {
  const std::string picked = match.group("message").empty() ? match.text : match.group("message");
  Cause cause{.kind = rule.kind,
              .message = as_message(rule.message.empty() ? picked : filled_in(rule.message, match)),
              .next_step = as_message(filled_in(rule.next_step, match)),
              .role = rule.role,
              .relayed_status = number_in(match, "status")};
  const size_t start = std::min(text.find(trim(picked), match.start), text.size());
  const std::string_view from_line = text.substr(text.substr(0, start).rfind('\n') + 1);
  if (rule.pattern) cause.output_line = from_line.substr(0, from_line.find('\n'));
  if (number_in(match, "line") != 0 && !match.group("file").empty())
    cause.traceback.push_back({match.group("function"), match.group("file"), number_in(match, "line")});
  return cause;
}

/// Keeps the message and the place.
void classify(Cause& cause, const Cause& by_rule) {
  cause.kind = by_rule.kind;
  cause.next_step = by_rule.next_step;
  cause.role = by_rule.role;
  cause.relayed_status = by_rule.relayed_status;
}

/// Without the script's path and line, which a shell puts first and the place tells.
std::string message_in(const std::string& line, const Testimony& testimony) {
  static const Pattern shells_own(R"(^[^:]+: (?:line )?\d+: (?<message>.+))");
  const std::optional<Match> match =
      testimony.program == any_shell ? shells_own.last_match(line) : std::nullopt;
  return as_message(match ? match->group("message") : line);
}

Cause as_quotation(Cause cause) {
  cause.kind = "quoted";
  cause.form = Cause::Form::quotation;
  cause.role = FailureRole::quoted;
  return cause;
}

}  // namespace

Cause withheld_cause(const std::string& kind, FailureRole role) {
  return {.kind = kind, .form = Cause::Form::withheld, .role = role};
}

CauseReader::CauseReader(CauseRules rules)
    : rules_(std::move(rules.sound)), problems_(rules.errors.begin(), rules.errors.end()) {}

std::optional<Match> CauseReader::match_of(const CauseRule& rule, std::string_view text) {
  try {
    return rule.pattern ? rule.pattern->last_match(text) : Match();
  } catch (const TooManySteps&) {
    problems_.insert(rule.origin + ": the pattern takes too long, so it was passed over");
    return std::nullopt;
  }
}

/// A process's own trouble goes before its word of another's. Then the latest message counts, and of rules
/// that match the same line, the first.
std::optional<Cause> CauseReader::by_rule(const Testimony& testimony, std::string_view text, bool general) {
  std::optional<Cause> best;
  std::tuple<bool, bool, size_t> best_claim;
  for (const CauseRule& rule : rules_) {
    const std::optional<Match> match =
        rule.general == general && applies(rule, testimony) ? match_of(rule, text) : std::nullopt;
    if (!match) continue;
    const size_t line_start = text.rfind('\n', match->start) + 1;
    const std::tuple claim(rule.pattern.has_value(), rule.role != FailureRole::relay, line_start);
    if (best && claim <= best_claim) continue;
    best = cause_by(rule, *match, text);
    best_claim = claim;
  }
  return best;
}

std::optional<Cause> CauseReader::by_last_lines(const Testimony& testimony, std::string_view text,
                                                size_t most_lines) {
  const std::vector<std::string> lines = last_telling_lines(text, most_lines);
  std::vector<std::string> alarming;
  std::ranges::copy_if(lines, std::back_inserter(alarming), looks_like_error);
  if (alarming.empty() || testimony.is_fault) return std::nullopt;
  for (auto line = alarming.rbegin(); line != alarming.rend(); ++line) {
    const std::optional<Cause> known = by_rule(testimony, *line, true);
    if (!known) continue;
    Cause cause{.message = message_in(*line, testimony), .output_line = *line};
    classify(cause, *known);
    cause.role = FailureRole::quoted;
    return cause;
  }
  constexpr ptrdiff_t most_quoted = 2;
  alarming.erase(alarming.begin(), alarming.end() - std::min(most_quoted, std::ssize(alarming)));
  std::vector<std::string> messages;
  messages.reserve(alarming.size());
  for (const std::string& line : alarming) messages.push_back(message_in(line, testimony));
  return as_quotation({.message = as_message(join(messages, " / ")), .output_line = alarming.back()});
}

std::optional<Cause> CauseReader::by_exception(const Failure& failure, const Testimony& testimony) {
  // Python takes its time to end after the traceback, and may crash as it does.
  const std::optional<PrintedException> printed =
      last_exception_in(without_decoration(failure.words.earlier_errors) + testimony.errors);
  if (!printed) return std::nullopt;
  const bool is_recent = testimony.errors.find(printed->cause.output_line) != std::string::npos;
  const bool ended_main = failure.returned_from_main && failure.status() == 1;
  const bool ended_worker =
      printed->ended_worker && (failure.status() == 0 || (is_recent && failure.is_minor));
  const bool crashed_after =
      failure.kind == Failure::Kind::signal && is_recent && printed->from_top && !failure.in_python;
  const bool aborted_mpi = failure.kind == Failure::Kind::mpi_abort && is_recent;
  const bool is_uncaught = ended_main || ended_worker || crashed_after || aborted_mpi;
  if (!is_uncaught &&
      (!is_recent || printed->later_lines > last_error_lines || failure.kind == Failure::Kind::signal))
    return std::nullopt;

  Cause cause = printed->cause;
  const Testimony of_exception{testimony.program, testimony.status};
  std::optional<Cause> known = by_rule(of_exception, printed->text, false);
  if (!known) known = by_rule(of_exception, printed->cause.output_line, true);
  if (known) classify(cause, *known);
  return is_uncaught || known ? cause : as_quotation(std::move(cause));
}

std::optional<Cause> CauseReader::read_words(const Failure& failure) {
  // What a script has echoed before a command is not about that command's failure.
  const Testimony testimony{failure.is_shell ? any_shell : std::string_view(failure.program),
                            failure.status(), failure.is_fault(), without_decoration(failure.words.errors),
                            failure.stopped_at.is_of_work() ? "" : without_decoration(failure.words.output)};
  if (std::optional<Cause> cause = by_exception(failure, testimony)) return cause;
  if (std::optional<Cause> cause = by_rule(testimony, testimony.output + "\n" + testimony.errors, false))
    return cause;
  if (std::optional<Cause> cause = by_last_lines(testimony, testimony.errors, last_error_lines)) return cause;
  return by_last_lines(testimony, testimony.output, last_output_lines);
}

std::optional<Cause> CauseReader::read(const Failure& failure) {
  std::optional<Cause> told = read_words(failure);
  if (std::optional<Cause> found = cause_in(failure.circumstances)) {
    if (told) found->output_line = told->output_line;
    return found;
  }
  if (told) refine(*told, failure.circumstances);
  if (told || failure.cause_kind.empty()) return told;
  return withheld_cause(failure.cause_kind, failure.role);
}

std::optional<Cause> CauseReader::read_shared(std::string_view text, std::string_view program,
                                              uint32_t status, bool is_fault) {
  const Testimony testimony{program, status, is_fault, without_decoration(text)};
  const std::optional<PrintedException> printed = last_exception_in(testimony.errors);
  const std::vector<std::string> last = last_telling_lines(testimony.errors, 1);
  if (printed && status == 1 && !last.empty() && last.front() == trim(printed->cause.output_line))
    return printed->cause;
  if (std::optional<Cause> cause = by_rule(testimony, testimony.errors, false)) return cause;
  return by_last_lines(testimony, testimony.errors, last_output_lines);
}

}  // namespace jobwake
