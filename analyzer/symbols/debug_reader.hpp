// Reads DWARF in another process, which has the rights of the recording's owner and limited time.
#pragma once

#include <memory>

#include "analyzer/symbols/debug_info.hpp"
#include "lib/sys/confined_process.hpp"

namespace jobwake {

using SourceFrames = std::vector<SourceFrame>;

class DebugReader {
 public:
  /// Enough to download or unpack some gigabytes.
  static constexpr Duration default_patience = 120s;

  /// One call may take `patience`, and all together three times that.
  explicit DebugReader(uid_t owner, Duration patience = default_patience)
      : owner_(owner), patience_(patience), time_left_(3 * patience) {}

  DebugReader(const DebugReader&) = delete;
  ~DebugReader();

  /// From now on a reader leaves its process, with the files that it has unpacked, to the next for the same
  /// owner. This is for a process that reads many jobs in one thread, and makes no fork of its own that reads
  /// one.
  static void pass_processes_on();

  uid_t owner() const { return owner_; }

  /// What `DebugInfo::frames_at` gives for each address. Throws if the module's files are of no use, or the
  /// time has run out.
  std::vector<SourceFrames> frames_at(const Module& module, const fs::path& kept_binaries,
                                      const std::vector<uint64_t>& addresses);

 private:
  std::string ask(const std::string& question);

  uid_t owner_;
  Duration patience_;
  Duration time_left_;
  std::unique_ptr<ConfinedProcess> process_;
  size_t earlier_readers_ = 0;  ///< Those that the process has served.
};

}  // namespace jobwake
