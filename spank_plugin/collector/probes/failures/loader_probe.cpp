#include "spank_plugin/collector/probes/failures/loader_probe.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <set>

#include "lib/binary/symbols.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// The program, and the scripts that pass its status on.
constexpr size_t kept_programs = 4;
/// Their files stay open meanwhile, which on NFS keeps a job from removing its directory.
constexpr Duration kept_time = 500ms;
constexpr int loaders_exit_code = 127;

std::optional<Circumstance> missing_library(const std::string& program, const AddressSpace& space) {
  std::map<std::string, LibraryNames> names_by_path;
  std::map<std::string, std::string, std::less<>> paths_by_name;
  for (const Mapping& mapping : space.mappings()) {
    const std::string& path = mapping.module->record().path;
    if (!mapping.module->file()) return std::nullopt;
    paths_by_name[(names_by_path[path] = library_names(*mapping.module->file())).own] = path;
    paths_by_name.emplace(base_name(path), path);
  }
  // In the loader's order, which is breadth first. A file without a SONAME may be there under a longer name.
  std::vector<std::string> loaded{program};
  for (size_t i = 0; i < loaded.size(); ++i) {
    for (const std::string& needed : names_by_path[loaded[i]].needed) {
      const auto found = paths_by_name.lower_bound(base_name(needed));
      if (found == paths_by_name.end() || !found->first.starts_with(base_name(needed)))
        return Circumstance{Circumstance::Kind::missing_library, needed, loaded[i]};
      if (std::ranges::find(loaded, found->second) == loaded.end()) loaded.push_back(found->second);
    }
  }
  return std::nullopt;
}

}  // namespace

void LoaderProbe::after_drain() {
  if (!sees_all_mappings_) return;
  for (const auto& thread : table_.threads()) {
    const LiveProcess& process = *thread->process;
    if (!thread->ended || thread->tid != process.pid || process.exec_count == 0) continue;
    const Process& record = recorder_.process(process.id);
    std::deque<EndedProgram>& latest = latest_by_task_[record.task];
    if (std::ranges::count(latest, process.id, &EndedProgram::process) > 0) continue;
    latest.push_front({process.id, record.program, process.space, *thread->ended});
    latest.resize(std::min(latest.size(), kept_programs));
  }
}

void LoaderProbe::between_rounds(Instant now) {
  for (const TaskExit& exit : recorder_.exits()) {
    const auto latest = latest_by_task_.extract(exit.task);
    if (!latest || exit.wait_status != W_EXITCODE(loaders_exit_code, 0) ||
        recorder_.progress().lost_samples > 0)
      continue;
    for (const EndedProgram& program : latest.mapped()) {
      if (const std::optional<Circumstance> missing = missing_library(program.path, *program.space))
        recorder_.change_task(exit.task)->circumstances = {*missing};
    }
  }
  for (auto& [task, latest] : latest_by_task_)
    std::erase_if(latest, [&](const EndedProgram& program) { return program.ended + kept_time < now; });
}

void LoaderProbe::on_end() {
  between_rounds(Clock::now());
  for (const Task& task : recorder_.tasks()) {
    if (table_.expects(static_cast<pid_t>(task.pid))) recorder_.change_task(task.id)->never_seen = true;
  }
}

}  // namespace jobwake
