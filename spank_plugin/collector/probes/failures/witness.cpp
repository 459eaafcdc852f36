#include "spank_plugin/collector/probes/failures/witness.hpp"

#include <fmt/format.h>

#include "lib/causes/surroundings.hpp"
#include "lib/sys/secrets.hpp"
#include "spank_plugin/collector/probes/failures/shell_state.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"

namespace jobwake {
namespace {

constexpr size_t max_ancestors = 64;

/// The command of the nearest script above the process. Wrappers such as timeout may lie between.
ScriptLine line_above(const LiveProcess& process) {
  const LiveProcess* started = &process;
  std::shared_ptr<LiveProcess> above = process.parent.lock();
  for (size_t depth = 0; above && depth < max_ancestors; ++depth) {
    if (!runs_a_shell(*above)) {
      started = above.get();
    } else if (const std::optional<ShellState> shell = read_shell_state(*above)) {
      // A fork of the shell whose exec has failed still has the shell's name.
      const bool is_bare_fork = started->exec_count == 0 && started->name == above->name;
      ScriptLine line = line_that_started(shell->script, is_bare_fork ? "" : started->name,
                                          read_arguments(started->pid), shell->position);
      line.file = shell->file;
      return line;
    }
    above = above->parent.lock();
  }
  return {};
}

/// A shell passes on what it takes, as to tee or to a log. Any other program takes it to deal with failures.
bool is_muffled(const LiveProcess& process) {
  std::string errors = read_descriptor_target(process.pid, STDERR_FILENO);
  if (errors == "/dev/null") return true;
  std::shared_ptr<LiveProcess> above = process.parent.lock();
  for (size_t depth = 0; above && depth < max_ancestors; ++depth) {
    const std::string own = read_descriptor_target(above->pid, STDERR_FILENO);
    if (!own.empty() && !errors.empty() && own != errors && !runs_a_shell(*above)) return true;
    errors = own;
    above = above->parent.lock();
  }
  return false;
}

ScriptLine line_within(const LiveProcess& shell) {
  const std::optional<ShellState> state = read_shell_state(shell);
  if (!state) return {};
  ScriptLine line = line_that_stopped(state->script, shell.latest_child_name, state->position);
  line.file = state->file;
  return line;
}

}  // namespace

void place_in_family(const LiveProcess& process, Failure& failure) {
  failure.program = mask_secrets(process.name);
  failure.latest_child = process.latest_child;
  failure.latest_child_name = mask_secrets(process.latest_child_name);
  for (auto above = process.parent.lock(); above && failure.ancestors.size() < max_ancestors;
       above = above->parent.lock())
    failure.ancestors.push_back(above->id);
  failure.is_shell = runs_a_shell(process);
  failure.is_muffled = is_muffled(process);
  failure.started_by = line_above(process);
  if (failure.is_shell) failure.stopped_at = line_within(process);
}

void Witness::hear(const Speaker& speaker, Failure& failure) {
  if (!reader_) reader_.emplace();
  failure.words = read_last_words(speaker);
  std::optional<Cause> cause = reader_->read(failure);
  if (cause && failure.circumstances.empty()) {
    failure.circumstances = examine_surroundings(*cause, speaker.process.pid);
    cause = reader_->read(failure);
  }
  if (cause) {
    failure.role = cause->role;
    failure.cause_kind = cause->kind;
    failure.relayed_status = cause->relayed_status;
  }
  if (!withholds_words_) return;
  failure.words = {};
  failure.circumstances.clear();
  failure.started_by.command.clear();
  failure.stopped_at.command.clear();
}

}  // namespace jobwake
