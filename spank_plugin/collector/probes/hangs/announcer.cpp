#include "spank_plugin/collector/probes/hangs/announcer.hpp"

#include <thread>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

void Announcer::say(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "jobwake: " + printable(line) + "\n";
  auto taken = locker_ ? locker_->receive(Clock::now(), MessageChannel::Afterwards::kept) : std::nullopt;
  is_mute_ = !taken || taken->fds.empty();
  if (!taken || is_mute_) return;
  ++*unwritten_;
  try {
    std::thread([output = std::move(taken->fds.front()), text, unwritten = unwritten_] {
      try {
        write_all(output, text, "the job's output");
        --*unwritten;
      } catch (const std::runtime_error&) {
        return;  // It stays unwritten.
      }
    }).detach();
  } catch (const std::system_error&) {
    is_mute_ = true;
  }
}

}  // namespace jobwake
