#include "spank_plugin/collector/probes/costs/lock_probe.hpp"

#include "lib/frames/waits.hpp"
#include "lib/sys/secrets.hpp"
#include "spank_plugin/collector/probes/waits/locks.hpp"

namespace jobwake {

const LiveThread* LockProbe::holder_of_mutex(const LiveThread& waiter, uint64_t address) const {
  const LiveThread* owner = owner_of_mutex(table_, waiter, address);
  return owner == &waiter ? nullptr : owner;
}

/// To read /proc/locks would hold up all locking on the node. The processes of a job mostly have the file
/// under the same descriptor.
const LiveThread* LockProbe::holder_of_file(const std::string& file, uint64_t descriptor) {
  const auto [holder, is_new] = file_holders_.try_emplace(file);
  if (!is_new) return table_.find(holder->second);
  for (const auto& thread : table_.threads()) {
    if (thread->ended || thread->tid != thread->process->pid ||
        read_descriptor_target(thread->tid, descriptor) != file)
      continue;
    if (!holds_lock(thread->tid, static_cast<int>(descriptor))) continue;
    // A child has its parent's lock too, and is what the parent waits for.
    holder->second = thread->tid;
  }
  return table_.find(holder->second);
}

void LockProbe::on_look(const LiveThread& thread, const LookedAt& found) {
  constexpr size_t most_paths = 64;
  if (!found.wait) return;
  const LookedAt::Blocked& wait = *found.wait;
  const WaitKind kind = wait_kind_of(wait.name);
  const bool is_for_file = kind == WaitKind::file_lock;
  const bool is_for_mutex = kind == WaitKind::lock && recorder_.paths().takes_mutex(wait.path);
  if (!(is_for_file || is_for_mutex) || (waits_.size() >= most_paths && !waits_.contains(wait.path))) return;

  Waits& waits = waits_[wait.path];
  LockWait& record = waits.record;
  waits.has_changed = true;
  record.path = wait.path;
  const uint64_t time_us = wait.time_us + (found.earlier_path == wait.path ? found.earlier_us : 0);
  record.time_us += time_us;
  if (is_for_file) record.file = read_descriptor_target(thread.process->pid, wait.arguments[0]);
  const LiveThread* holder = is_for_file ? holder_of_file(record.file, wait.arguments[0])
                                         : holder_of_mutex(thread, wait.arguments[0]);
  if (!holder) return;
  if (std::exchange(last_holders_[thread.tid], holder->tid) == holder->tid) record.kept_us += time_us;
  // One that has just got the lock was last seen waiting for it.
  const uint32_t place = std::as_const(holder->log).standstill().path();
  if (place >= first_path && !waits_.contains(place)) waits.holders.add(place, time_us);
}

void LockProbe::after_survey() {
  std::erase_if(last_holders_, [&](const auto& entry) { return table_.find(entry.first) == nullptr; });
}

void LockProbe::record_results(Instant /*deadline*/) {
  for (auto& [path, waits] : waits_) {
    if (!std::exchange(waits.has_changed, false)) continue;
    LockWait record = waits.record;
    record.file = mask_secrets(record.file);
    record.holders_us = waits.holders.amounts();
    recorder_.costs().set(record);
  }
}

}  // namespace jobwake
