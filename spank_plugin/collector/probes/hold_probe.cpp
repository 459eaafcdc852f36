#include "spank_plugin/collector/probes/hold_probe.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool is_static(const std::string& program) {
  try {
    const auto file = ElfFile::open(open_regular(program).fd);
    return file && !file->has_interpreter();
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// The collector has no standard error of its own. A file is left alone, since the rank would write over the
/// line.
bool tell_through(pid_t process, const std::string& line) {
  const Fd err(::open(fmt::format("/proc/{}/fd/2", process).c_str(),
                      O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status {};
  if (!err || ::fstat(err.get(), &status) != 0 || S_ISREG(status.st_mode)) return false;
  return ::write(err.get(), line.data(), line.size()) > 0;
}

}  // namespace

void HoldProbe::check_program(const LiveProcess& process) {
  const Process& record = recorder_.process(process.id);
  if (released_by_rank_.contains(record.rank) || told_ranks_.contains(record.rank) ||
      !shared_.chosen_for_hold(record.rank) ||
      !checked_programs_.emplace(process.id, record.program).second || !is_static(record.program)) {
    return;
  }
  told_ranks_.insert(record.rank);
  const std::string problem =
      fmt::format("{} is not held, because it is linked statically", base_name(record.program));
  recorder_.add_problem(problem, tell_through(process.pid, fmt::format("jobwake: rank {}: {}.\n", record.rank,
                                                                       printable(problem))));
}

bool HoldProbe::update() {
  bool changed = false;
  for (const board::Hold& hold : shared_.holds) {
    const uint32_t rank_plus_one = hold.rank_plus_one;
    if (rank_plus_one == 0) break;
    if (hold.pid == 0) continue;
    const Hold record{rank_plus_one - 1, static_cast<uint32_t>(hold.pid), hold.released};
    const auto [known, is_new] = released_by_rank_.try_emplace(record.rank, record.released);
    if (!is_new && std::exchange(known->second, record.released) == record.released) continue;
    recorder_.add_hold(record);
    changed = true;
  }
  for (const auto& thread : table_.threads()) check_program(*thread->process);
  return changed;
}

void HoldProbe::between_rounds(Instant /*now*/) {
  if (!update()) return;
  scheduler_.write_soon();
  scheduler_.checkpoint_soon();
}

void HoldProbe::on_end() {
  update();
  const bool any_chosen = std::ranges::any_of(
      recorder_.tasks(), [&](const Task& task) { return shared_.chosen_for_hold(task.id); });
  // A script's steps hold their own ranks.
  if (shared_.holds_at_start && any_chosen && released_by_rank_.empty() && told_ranks_.empty() &&
      shared_.releases == 0 && recorder_.step().id != "batch") {
    recorder_.add_problem(
        "no rank was held: its program is static, setuid or a system utility, or lost LD_PRELOAD");
  }
}

}  // namespace jobwake
