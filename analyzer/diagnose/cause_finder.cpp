#include "analyzer/diagnose/cause_finder.hpp"

#include <algorithm>
#include <csignal>

#include "lib/causes/cause_reader.hpp"
#include "lib/causes/circumstance_causes.hpp"
#include "lib/causes/error_lines.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A nightly report diagnoses thousands of jobs by the same rules.
CauseReader& reader() {
  static CauseReader shared;
  return shared;
}

bool is_final(const std::optional<Cause>& cause) { return cause && cause->role == FailureRole::own; }

bool says_more(const std::optional<Cause>& cause, const std::optional<Cause>& than) {
  const bool is_known = cause && cause->role != FailureRole::relay && cause->role != FailureRole::lost_peer;
  return is_known && (!than || is_final(cause) || than->role == FailureRole::relay);
}

class CauseFinder {
 public:
  CauseFinder(const StepStory& story, const Failure* srun)
      : story_(story), first_(story.end.first.front()), srun_(srun) {}

  std::optional<Cause> find() {
    if (first_.kind == EndKind::out_of_memory || (first_.is_kill() && !first_.notice)) return std::nullopt;
    if (const Failure* witness = first_.witness()) cause_ = reader().read(*witness);
    if (!is_final(cause_) && !was_heard()) look_at_launch();
    if (!is_final(cause_) && (is_of_mpi() || is_silent_rank())) ask_other_ranks();
    if (!is_final(cause_) && !story_.went_on && (!cause_ || !was_heard() || is_of_mpi()))
      read_shared_output();
    if (is_silent_rank() && srun_) consider(read_text_of_srun());
    if (!cause_) cause_ = failed_command();
    return std::move(cause_);
  }

 private:
  /// The process that failed has left its own words, and no script or launcher speaks for it.
  bool was_heard() const {
    const Failure* notice = first_.notice;
    return notice && !notice->is_shell && notice->role != FailureRole::relay;
  }

  bool is_of_mpi() const { return first_.kind == EndKind::mpi_abort || first_.kind == EndKind::mpi_error; }

  bool is_silent_rank() const {
    const bool has_peers = story_.subject.by_launcher || story_.subject.step->task_count > 1;
    return !cause_ && was_heard() && first_.kind == EndKind::exit && has_peers && !story_.went_on;
  }

  /// The rank that had the word may have been killed before it could exit.
  std::optional<Cause> read_text_of_srun() const {
    const Failure& notice = *first_.notice;
    std::optional<Cause> found = reader().read_shared(srun_->words.output + "\n" + srun_->words.errors,
                                                      notice.program, notice.status(), false);
    return notice.is_task && is_final(found) ? found : std::nullopt;
  }

  void consider(std::optional<Cause> other) {
    if (says_more(other, cause_)) cause_ = std::move(other);
  }

  void look_at_launch() {
    const NodeRecording& file = *first_.file;
    if (const auto found = file.task_circumstances.find(first_.task); found != file.task_circumstances.end())
      consider(cause_in(found->second));
    if (!is_final(cause_)) consider(cause_in(file.output.circumstances));
  }

  /// Where all ranks meet the same error, often only one of them prints it.
  void ask_other_ranks() {
    for (const NodeRecording* file : story_.subject.files) {
      for (const Failure& other : file->failures) {
        const bool ends_alike = other.program == first_.notice->program &&
                                other.kind == first_.notice->kind && other.code == first_.notice->code;
        if (ends_alike && other.role > FailureRole::unexplained && !is_final(cause_))
          consider(reader().read(other));
      }
    }
  }

  void read_shared_output() {
    const Failure* notice = first_.notice;
    const bool by_signal = first_.kind == EndKind::crash || first_.kind == EndKind::signal;
    const uint32_t status = by_signal ? 128 + first_.code : first_.code & 0xff;
    const bool is_fault = first_.kind == EndKind::crash && first_.code != SIGABRT;
    std::vector<std::string> texts{first_.file->output.tail};
    if (srun_) texts.push_back(srun_->words.output + "\n" + srun_->words.errors);
    for (const NodeRecording* file : story_.subject.files) {
      if (file != first_.file && file->step.id == "batch") texts.push_back(file->output.tail);
    }
    for (const std::string& text : texts) {
      if (text.empty() || is_final(cause_)) continue;
      std::optional<Cause> found =
          reader().read_shared(text, notice ? notice->program : "", status, is_fault);
      if (found && !may_be_stale(*found)) consider(std::move(found));
    }
  }

  /// A script's output also has the complaints of the commands that it went on after. What libc prints for a
  /// program, as `error` and `getopt` do, is not among its own words, but begins with its name.
  bool may_be_stale(const Cause& found) const {
    const Failure* notice = first_.notice;
    if (notice && notice->is_shell) return !names_latest_command(found, *notice);
    if (!notice || !was_heard() || is_of_mpi()) return false;
    return found.output_line.find(notice->program + ": ") == std::string::npos;
  }

  static bool names_latest_command(const Cause& cause, const Failure& shell) {
    const std::string& name = shell.latest_child_name;
    const bool was_last = !name.empty() && shell.stopped_at.command.find(name) != std::string::npos;
    return was_last && (cause.role == FailureRole::own || cause.message.find(name) != std::string::npos);
  }

  /// Under `set -e`, or as the script's last command.
  std::optional<Cause> failed_command() const {
    if (!first_.notice || !first_.notice->is_shell || first_.kind != EndKind::exit) return std::nullopt;
    if (!first_.notice->stopped_at.is_of_work()) return std::nullopt;
    const std::string& command = first_.notice->stopped_at.command;
    return Cause{"command_failed", "`" + command + "` failed",
                 "Run that command by itself. If it may fail, add `|| true` to it."};
  }

  const StepStory& story_;
  const RankEnd& first_;
  const Failure* srun_;
  std::optional<Cause> cause_;
};

std::vector<NamedPlace> place_in_script(const Failure& witness, const std::optional<Cause>& cause) {
  const bool has_own_line = witness.is_shell && witness.stopped_at.line != 0;
  const ScriptLine& line = has_own_line ? witness.stopped_at : witness.started_by;
  NamedPlace place{std::string(script_function), line.file, line.line};
  // A shell's own messages name the line, also that of a command that it has not run.
  if (witness.is_shell && cause && !cause->traceback.empty() && cause->form == Cause::Form::statement) {
    place.line = cause->traceback.front().line;
    place.file = cause->traceback.front().file;
  }
  return place.line == 0 || place.file.empty() ? std::vector<NamedPlace>() : std::vector{place};
}

std::string last_error_line(const LastWords& words) {
  const std::vector<std::string> lines =
      last_telling_lines(without_decoration(words.earlier_errors + words.errors), 1);
  return lines.empty() ? "" : as_message(lines.front());
}

}  // namespace

FoundCause find_cause(const StepStory& story, const Failure* srun) {
  FoundCause found{CauseFinder(story, srun).find()};
  const RankEnd& first = story.end.first.front();
  const Failure* witness = first.witness();
  if (found.cause) found.places = found.cause->traceback;
  const bool is_exception = found.cause && found.cause->form == Cause::Form::exception;
  const bool is_tool =
      witness && witness->is_minor && found.places.empty() && witness->kind == Failure::Kind::exit;
  if (witness && !is_exception && (is_tool || (witness->is_shell && !witness->is_fault()))) {
    found.places = place_in_script(*witness, found.cause);
    found.places_replace_stack = witness->is_shell || !found.places.empty();
  }
  found.places_replace_stack |= is_exception;
  if (!found.cause && first.notice && !first.notice->is_fault() && !first.notice->is_shell)
    found.last_line = last_error_line(first.notice->words);
  if (const std::optional<Cause> sequel = first.sequel ? reader().read(*first.sequel) : std::nullopt)
    found.sequel = sequel->message;
  found.problems.assign(reader().problems().begin(), reader().problems().end());
  return found;
}

}  // namespace jobwake
