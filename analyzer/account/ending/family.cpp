#include "analyzer/account/ending/family.hpp"

#include <algorithm>
#include <tuple>

namespace jobwake {
namespace {

/// How surely one process's failure is what another has passed on.
enum class Tie : uint8_t { none, likely, same_status, same_command };

bool descends_from(const Failure& failure, uint32_t process) {
  return std::ranges::find(failure.ancestors, process) != failure.ancestors.end();
}

bool is_of_latest_child(const Failure& failure, const Failure& parent) {
  return failure.process == parent.latest_child || descends_from(failure, parent.latest_child);
}

/// A script's tools fail as a matter of course, so one of them must be in the command at which it stopped.
Tie tie_to_shell(const Failure& child, const Failure& shell) {
  const ScriptLine& command = child.started_by;
  if (command.expectation == Expectation::ignored) return Tie::none;
  const bool is_last =
      is_of_latest_child(child, shell) || (command.line != 0 && command.line == shell.stopped_at.line);
  const bool same_status = child.status() == shell.status();
  if (same_status && is_last) return Tie::same_command;
  if (shell.role == FailureRole::own) return Tie::none;
  const bool is_program = !child.is_minor || child.role == FailureRole::own;
  if (same_status && is_program && shell.role == FailureRole::unexplained) return Tie::same_status;
  const bool tells_more = weight_of(child) > Weight::unexplained || shell.role == FailureRole::unexplained;
  const bool was_tested = command.expectation == Expectation::handled && !child.is_muffled;
  return is_last && was_tested && tells_more ? Tie::likely : Tie::none;
}

/// It has said that a child failed, or does nothing but run others.
Tie tie_to_relay(const Failure& child, uint32_t status) {
  if (child.started_by.expectation == Expectation::ignored) return Tie::none;
  const bool tells = weight_of(child) > Weight::unexplained;
  if (child.status() == status && !is_expected(child)) return Tie::same_status;
  return tells || (!child.is_minor && !is_expected(child)) ? Tie::likely : Tie::none;
}

/// It has a failure of its own to show, and may have dealt with those of its children long before.
Tie tie_to_program(const Failure& child, const Failure& parent) {
  const bool is_last = is_of_latest_child(child, parent);
  const bool is_silent = parent.role == FailureRole::unexplained;
  if (is_silent && child.status() == parent.status() && (is_last || !child.is_minor)) return Tie::same_status;
  const bool is_worker = child.program == parent.program;
  const Weight least = is_silent ? Weight::quoted : Weight::stated;
  const bool is_grave = weight_of(child) == Weight::crash ||
                        (weight_of(child) >= least && (!child.is_minor || is_worker) && !is_expected(child));
  return is_grave && (is_last || is_worker || is_silent) ? Tie::likely : Tie::none;
}

/// `parent` is null for a task that has left no notice.
Tie tie_between(const Failure& child, const Failure* parent, uint32_t status) {
  if (!parent) return child.is_task ? Tie::none : tie_to_relay(child, status);
  // Older recordings have no ancestors.
  const bool is_below = parent->is_task ? !child.is_task : descends_from(child, parent->process);
  if (!is_below || child.time_us > parent->time_us || parent->is_fault()) return Tie::none;
  if (parent->is_shell) return tie_to_shell(child, *parent);
  if (parent->relayed_status != 0) return tie_to_relay(child, parent->relayed_status);
  const bool relays = parent->role == FailureRole::relay ||
                      (parent->is_minor && parent->role != FailureRole::own) ||
                      (parent->kind == Failure::Kind::signal && child.status() == parent->status());
  return relays ? tie_to_relay(child, parent->status()) : tie_to_program(child, *parent);
}

/// A shell ends by its last command. Of those that run side by side, the first to fail is the cause.
const Failure* passed_on_by(const Failure* parent, uint32_t status, const Family& family) {
  const bool in_turn = parent && parent->is_shell;
  const auto claim = [&](const Failure* child) {
    const Tie tie = child == parent ? Tie::none : tie_between(*child, parent, status);
    const bool is_own_trouble = child->role != FailureRole::lost_peer;
    return std::tuple(tie != Tie::none, is_own_trouble, tie, in_turn ? Weight() : weight_of(*child),
                      in_turn ? child->time_us : ~child->time_us);
  };
  const auto best = std::ranges::max_element(family, {}, claim);
  return best != family.end() && std::get<0>(claim(*best)) ? *best : nullptr;
}

const Failure* earliest_of(const Family& family, const auto& is_wanted) {
  const Failure* earliest = nullptr;
  for (const Failure* each : family) {
    if (is_wanted(*each) && (!earliest || each->time_us < earliest->time_us)) earliest = each;
  }
  return earliest;
}

const Failure* deepest_behind(const Failure* outer, uint32_t status, const Family& family) {
  // A forged recording may have a process among its own ancestors.
  constexpr size_t most_wrappers = 32;
  for (size_t depth = 0; depth < most_wrappers; ++depth) {
    const Failure* inner = passed_on_by(outer, status, family);
    if (!inner) break;
    outer = inner;
  }
  return outer;
}

}  // namespace

Weight weight_of(const Failure& failure) {
  if (failure.role == FailureRole::lost_peer) return Weight::unexplained;
  if (failure.kind == Failure::Kind::signal) return Weight::crash;
  if (failure.kind == Failure::Kind::mpi_abort || failure.inside_mpi || failure.role == FailureRole::own)
    return Weight::stated;
  return failure.role == FailureRole::quoted ? Weight::quoted : Weight::unexplained;
}

bool is_expected(const Failure& failure) {
  const Expectation expectation = failure.started_by.expectation;
  if (weight_of(failure) == Weight::crash) return expectation == Expectation::handled;
  return expectation != Expectation::none || failure.is_muffled;
}

Trace trace_failure(const Family& family, uint32_t status) {
  const Failure* task = earliest_of(family, [](const Failure& each) { return each.is_task; });
  const Failure* last = deepest_behind(task, status, family);
  if (task && !task->is_shell) return {last};

  // A script goes on after a failure, and its next program then lacks its input.
  const Weight least = std::max(Weight::stated, last ? weight_of(*last) : Weight());
  const Failure* first = earliest_of(family, [&](const Failure& each) {
    return !each.is_minor && !each.is_task && weight_of(each) >= least && !is_expected(each) &&
           (!last || each.time_us < last->time_us);
  });
  return first ? Trace{first, last} : Trace{last};
}

const Failure* hidden_failure(const Family& family) {
  const auto first_with = [&](bool is_minor, Weight least) {
    return earliest_of(family, [&](const Failure& each) {
      // A program may go on after its SIGABRT.
      const bool has_recovered = each.is_task && each.kind == Failure::Kind::signal;
      return each.is_minor == is_minor && weight_of(each) >= least && !is_expected(each) && !has_recovered;
    });
  };
  const Failure* found = first_with(false, Weight::stated);
  if (!found) found = first_with(true, Weight::stated);
  if (!found) found = first_with(false, Weight::quoted);
  return found ? deepest_behind(found, found->status(), family) : nullptr;
}

}  // namespace jobwake
