#include "spank_plugin/collector/track/survey.hpp"

#include "lib/sys/cpus.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

struct Members {
  std::shared_ptr<LiveProcess> process;
  size_t living = 0;
  std::vector<LiveThread*> active;  ///< The threads that have run since the last survey.
};

void survey_process(const Members& members, ProcessTable& table, Recorder& recorder,
                    bool unreported_changes) {
  LiveProcess& process = *members.process;
  const std::string_view status = read_status(process.pid, members.active.front()->tid);
  table.note_if_closed(status);
  // Without perf, nothing else tells of a new library, or of the exec of a static program.
  const uint64_t code_kib = field_number(status, "VmExe:") + field_number(status, "VmLib:");
  process.mappings_in_doubt |= std::exchange(process.code_kib, code_kib) != code_kib && unreported_changes;
  if (clockid_t clock = 0; ::clock_getcpuclockid(process.pid, &clock) == 0)
    table.note_cpu_clock(process, read_clock(clock));
  process.memory.read(status);
  if (const uint64_t peak = field_number(status, "VmHWM:") * 1024;
      peak > recorder.process(process.id).peak_rss_bytes) {
    recorder.change_process(process.id).peak_rss_bytes = peak;
  }
  if (const uint64_t reserved_kib = field_number(status, "VmData:"); reserved_kib > 0)
    recorder.change_process(process.id).reserved_bytes = reserved_kib * 1024;
  if (field_number(status, "Threads:") > members.living) {
    for (const pid_t thread : list_threads(process.pid)) table.adopt_thread(members.process, thread);
  }
  if (process.mappings_in_doubt) table.reread_mappings(process);

  for (LiveThread* thread : members.active) {
    if (auto cpus = allowed_cpus(thread->tid); !cpus.empty()) thread->log.change().cpus = std::move(cpus);
    if (const auto name =
            unreported_changes ? ProcFile(process.pid, thread->tid, "comm").read() : std::nullopt) {
      table.on_rename(thread->tid, std::string(trim(*name)));
    }
    for (const pid_t child : list_children(process.pid, thread->tid)) table.adopt_child(process, child);
  }
}

}  // namespace

uint64_t survey(ProcessTable& table, Recorder& recorder, bool unreported_changes) {
  table.adopt_started_tasks();
  std::map<uint32_t, Members> processes;
  for (const auto& thread : table.threads()) {
    if (thread->ended) continue;
    Members& members = processes[thread->process->id];
    members.process = thread->process;
    ++members.living;
    if (thread->watch.take_has_run()) members.active.push_back(thread.get());
  }

  for (const auto& [id, members] : processes) {
    if (!members.active.empty()) survey_process(members, table, recorder, unreported_changes);
  }
  table.family_clocks().read(recorder);
  return table.footprints().update(table, recorder);
}

}  // namespace jobwake
