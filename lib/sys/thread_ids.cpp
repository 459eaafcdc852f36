#include "lib/sys/thread_ids.hpp"

#include <fmt/format.h>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

pid_t inner_id_of(pid_t thread) {
  const std::string status = read_if_there(fmt::format("/proc/{}/status", thread));
  const std::vector<std::string_view> ids = split(field_text(status, "NSpid:"), '\t');
  return ids.empty() ? thread : parse_number<pid_t>(ids.back()).value_or(thread);
}

pid_t outer_id_of(pid_t process, pid_t inner_id) {
  for (const std::string& name : list_directory(fmt::format("/proc/{}/task", process))) {
    const pid_t thread = parse_number<pid_t>(name).value_or(0);
    if (inner_id_of(thread) == inner_id) return thread;
  }
  return 0;
}

}  // namespace jobwake
