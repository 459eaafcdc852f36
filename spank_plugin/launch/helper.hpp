// A collector or publisher process, as its launcher sees it.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <stdexcept>

#include "lib/sys/acting_as.hpp"
#include "spank_plugin/protocol/channel.hpp"

namespace jobwake {

/// The helper went away without a word.
struct HelperDied : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The process is no child of the launcher's, or Slurm would take it for a task's descendant and kill it
/// with the tasks. It ends when the channel closes, and is killed when this object goes.
class Helper {
 public:
  Helper(const std::filesystem::path& program, const std::string& role, const std::string& spool,
         const Identity& identity);
  Helper(const Helper&) = delete;
  Helper& operator=(const Helper&) = delete;
  ~Helper();

  pid_t pid() const { return pid_; }
  MessageChannel& channel() { return channel_; }

 private:
  MessageChannel channel_{Fd()};
  pid_t pid_ = -1;
};

}  // namespace jobwake
