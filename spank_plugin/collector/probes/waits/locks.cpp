#include "spank_plugin/collector/probes/waits/locks.hpp"

#include <fmt/format.h>

#include "lib/arch/libc_layouts.hpp"
#include "lib/binary/symbols.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {

const LiveThread* owner_of_mutex(const ProcessTable& table, const LiveThread& waiter, uint64_t address) {
  const std::optional<pid_t> owner = RemoteMemory(waiter.tid).get<pid_t>(address + arch::mutex_owner_offset);
  return owner ? table.find_as_known_to(*waiter.process, *owner) : nullptr;
}

std::string name_of_mutex(const LiveProcess& process, uint64_t address) {
  // A module's data follows its code.
  const std::vector<Mapping>& mappings = process.space->mappings();
  const auto above = std::ranges::upper_bound(mappings, address, {}, &Mapping::start);
  const Mapping* below = above == mappings.begin() ? nullptr : &*std::prev(above);
  const std::string name = below && below->module && below->module->file()
                               ? variable_at(*below->module->file(), address - below->bias)
                               : "";
  return name.empty() ? fmt::format("{:#x}", address) : name;
}

bool holds_lock(pid_t process, int descriptor) {
  const std::string facts = read_if_there(fmt::format("/proc/{}/fdinfo/{}", process, descriptor));
  return !field_text(facts, "lock:").empty();
}

pid_t process_that_blocks(pid_t waiter) {
  // As in "1: FLOCK ADVISORY WRITE 123 fe:00:7 0 EOF". Its waiters follow, with "->" after the number.
  constexpr size_t pid_column = 4;
  const std::string locks = read_if_there("/proc/locks");
  pid_t holder = 0;
  for (const std::string_view line : split(locks, '\n')) {
    const std::vector<std::string_view> columns = split(line, ' ');
    if (columns.size() <= pid_column + 1) continue;
    if (columns[1] != "->") {
      holder = std::max(0, parse_number<pid_t>(columns[pid_column]).value_or(0));
    } else if (parse_number<pid_t>(columns[pid_column + 1]) == waiter) {
      return holder;
    }
  }
  return 0;
}

}  // namespace jobwake
