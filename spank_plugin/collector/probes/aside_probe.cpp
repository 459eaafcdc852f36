#include "spank_plugin/collector/probes/aside_probe.hpp"

#include <fmt/format.h>
#include "lib/sys/installation.hpp"
#include "spank_plugin/board/filter_count.hpp"
#include "spank_plugin/board/shared_board.hpp"

namespace jobwake {
namespace {

using AsideReason = board::Aside::Reason;

/// Empty for a reason that only a rank's scribbling can give.
std::string describe_aside(AsideReason reason, std::string_view program, bool by_signal) {
  const std::string_view all_lost = by_signal
                                        ? "its CPU time is not sampled, and a failure has no exact stack"
                                        : "a failure has no exact stack";
  switch (reason) {
    case AsideReason::seccomp:
      return fmt::format("the rank library stood aside in {}, whose seccomp filter may forbid its calls: {}",
                         program, all_lost);
    case AsideReason::valgrind:
      return fmt::format("the rank library stood aside in {}, which runs under Valgrind: {}", program,
                         all_lost);
    case AsideReason::no_room_for_stacks:
      return fmt::format(
          "the rank library stood aside in some threads of {}, to leave it the room under ulimit -v or -d: "
          "{}",
          program,
          by_signal ? "their CPU time is not sampled, and a stack overflow in them has no exact stack"
                    : "a stack overflow in them has no exact stack");
    case AsideReason::no_room_for_samples:
      return fmt::format(
          "the rank library stood aside from sampling {}, to leave it the room under ulimit -v: its CPU time "
          "is not sampled",
          program);
    case AsideReason::unknown_mpi:
      return fmt::format(
          "the MPI calls of {} are not recorded, since its MPI is of neither Open MPI's nor MPICH's family",
          program);
    case AsideReason::no_mpi_log:
      return fmt::format(
          "the MPI calls of {} are not recorded, since a limit or a seccomp filter is in the way", program);
  }
  return "";
}

/// FILTERS of the process's board variable, as its library has left it. Empty if it has none.
std::optional<uint64_t> filters_known_to(pid_t process) {
  const std::string variables = read_variables(process);
  for (const char* name : {board::step_variable, board::variable}) {
    const std::vector<std::string_view> parts = split(field_text(variables, fmt::format("{}=", name)), ':');
    if (parts.size() > board::filters_index)
      return parse_number<uint64_t>(parts[board::filters_index]).value_or(0);
  }
  return std::nullopt;
}

bool has_rank_library(pid_t process) {
  const std::string library = Installation::of_this_code().rank_library().filename();
  return std::ranges::any_of(read_executable_mappings(process),
                             [&](const MappedFile& mapped) { return base_name(mapped.path) == library; });
}

}  // namespace

void AsideProbe::update() {
  take_posts();
  look_for_filters();
}

void AsideProbe::note(AsideReason reason, std::string_view program) {
  const std::string text = describe_aside(reason, printable(program), by_signal_);
  if (!text.empty()) recorder_.add_problem(text);
}

void AsideProbe::take_posts() {
  for (uint32_t place = 0; place < board::max_asides; ++place) {
    if (shared_.aside_places.fills[place] != board::Fill::full) continue;
    const board::Aside aside = shared_.asides[place];
    shared_.aside_places.fills[place] = board::Fill::free;
    note(aside.reason, text_of(aside.program));
    if (aside.reason == AsideReason::seccomp) filtered_[aside.pid].forbids = true;
  }
}

/// A filter may have come through exec, or by a system call that passed by the library.
void AsideProbe::look_for_filters() {
  std::map<pid_t, Filtered> living;
  uint32_t listed = 0;
  for (const auto& thread : table_.threads()) {
    const pid_t pid = thread->process->pid;
    if (thread->ended || living.contains(pid)) continue;
    Filtered& filtered = living[pid] = filtered_[pid];
    const uint64_t count = filtered.forbids ? 0 : board::seccomp_filter_count(read_status(pid, thread->tid));
    // The library raises its figure before it lets a filter in, so that is read second.
    const std::optional<uint64_t> known =
        count > filtered.filter_count ? filters_known_to(pid) : std::nullopt;
    if (known && count <= *known) filtered.filter_count = count;
    if (known && count > *known && has_rank_library(pid)) {
      filtered.forbids = true;
      note(AsideReason::seccomp, base_name(read_program_path(pid)));
    }
    if (filtered.forbids && listed < board::max_filtered) shared_.filtered_pids[listed++] = pid;
  }
  shared_.filtered_count = listed;
  filtered_ = std::move(living);
}

}  // namespace jobwake
