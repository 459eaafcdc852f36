// Writes lines to the job's standard error while the job runs.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "spank_plugin/protocol/channel.hpp"

namespace jobwake {

class Announcer {
 public:
  /// See `OutputLocker`.
  void set_locker(Fd door) { locker_.emplace(std::move(door)); }

  /// It does not wait, since no one may be reading.
  void say(const std::vector<std::string>& lines);
  /// All that was said has been written.
  bool is_heard() const { return *unwritten_ == 0 && !is_mute_; }

 private:
  std::optional<MessageChannel> locker_;
  std::shared_ptr<std::atomic<int>> unwritten_ = std::make_shared<std::atomic<int>>(0);
  bool is_mute_ = false;
};

}  // namespace jobwake
