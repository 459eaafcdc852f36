#include "spank_plugin/collector/track/deaths.hpp"

#include <set>
#include "spank_plugin/collector/track/proc_files.hpp"

namespace jobwake {
namespace {

/// Its first thread is a zombie already while another one still frees the memory.
bool is_still_dying(pid_t process) {
  const std::string_view status = read_status(process, process);
  if (status.empty()) return false;
  return !starts_with_any(field_text(status, "State:"), {"Z", "X"}) || field_number(status, "Threads:") > 1;
}

}  // namespace

void Deaths::add(const Process& process, Instant began) {
  deaths_.push_back({static_cast<pid_t>(process.pid), process.task, process.parent == 0, began});
}

void Deaths::forget_those_of(uint32_t task) {
  std::erase_if(deaths_, [&](const Death& death) { return death.task == task && !death.is_task; });
}

void Deaths::note_occupied(uint32_t task, Instant time) {
  for (Death& death : deaths_)
    death.outlived |= death.task == task && death.found_over && *death.found_over < time;
}

Instant Deaths::start_of_those_at(Instant time, std::optional<uint32_t> task) const {
  Instant start = time;
  for (const Death& death : deaths_) {
    if (task.value_or(death.task) == death.task && death.bears_on(time)) start = std::min(start, death.began);
  }
  return start;
}

void Deaths::update(Recorder& recorder) {
  for (const Death& death : deaths_) {
    if (death.is_task) recorder.set_task_dying(death.task, start_of_those_at(death.began, death.task));
  }
  const Instant now = Clock::now();
  std::set<uint32_t> ended_tasks;
  for (const Death& death : deaths_) {
    if (death.is_task) ended_tasks.insert(death.task);
  }
  std::erase_if(deaths_,
                [&](const Death& death) { return ended_tasks.contains(death.task) || !death.bears_on(now); });
  for (Death& death : deaths_) {
    if (!death.found_over && !is_still_dying(death.pid)) death.found_over = now;
  }
}

}  // namespace jobwake
