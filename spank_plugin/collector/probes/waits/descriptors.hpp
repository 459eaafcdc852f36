// The descriptors that a blocked thread waits on, and those that the processes of a job have open.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

/// For poll, select and epoll_wait: the descriptors on which input would end the call. None if they are very
/// many.
std::vector<int> polled_descriptors(pid_t process, const LookedAt::Blocked& wait);

struct OpenDescriptor {
  pid_t process = 0;
  int number = 0;
  bool reads = false;
  bool writes = false;
};

/// Reads each process's descriptors once, until it is cleared.
class DescriptorIndex {
 public:
  /// `target` is a path, or a name such as pipe:[123].
  std::vector<OpenDescriptor> find(pid_t process, const std::string& target);
  /// Whether a socket of the process, as in socket:[123], accepts connections.
  bool is_listening(pid_t process, const std::string& target);
  void clear() {
    open_.clear();
    listening_.reset();
  }

 private:
  std::map<pid_t, std::multimap<std::string, int>> open_;
  std::optional<std::set<std::string>> listening_;
  /// These outlast `clear`, since the kernel takes milliseconds to list its sockets.
  std::map<std::string, bool> verdicts_;
};

}  // namespace jobwake
