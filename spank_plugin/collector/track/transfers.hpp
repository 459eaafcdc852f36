// Finds the channel that a sampled thread was reading or writing.
#pragma once

#include <map>
#include <optional>

#include "lib/frames/channels.hpp"
#include "spank_plugin/collector/track/sample.hpp"

namespace jobwake {

struct Transfer {
  Direction direction;
  Channel channel;
};

/// For a sample that has only its native path yet.
std::optional<FileCall> file_call_of(const Sample& sample);

/// For the samples of one round.
class Transfers {
 public:
  /// Empty unless it was taken in such a call, and the descriptor is still open.
  std::optional<Transfer> of(const Sample& sample);

 private:
  std::map<std::pair<pid_t, uint64_t>, std::optional<Channel>> channels_;
};

}  // namespace jobwake
