// The step's file in the node's spool: a snapshot, then a journal that is compacted when it outgrows the
// snapshot.
#pragma once

#include <future>

#include "lib/recording/owned_directory.hpp"
#include "spank_plugin/collector/record/recorder.hpp"

namespace jobwake {

class Spool {
 public:
  Spool(const fs::path& root, const Step& step);

  /// Brings the file up to date, or writes it anew if it has been removed. If that throws, the file is still
  /// readable and the next write makes up for it.
  void write(Recorder& recorder, Extent at_least = Extent::changes);

  /// Starts copying the recording to the store, and is false if the last copy is still under way. It does not
  /// wait, since a shared file system can hang; for the same reason the process must end by _exit.
  bool checkpoint(const fs::path& store, Recorder& recorder);

  /// For a last write that has failed: writes to the store instead, and removes the outdated file.
  void bypass(const fs::path& store, Recorder& recorder);

  fs::path file() const { return directory_.path() / name_; }

 private:
  std::string latest_bytes(Recorder& recorder);

  fs::path root_;
  OwnedDirectory directory_;
  std::string name_;
  Fd file_;
  size_t journal_room_ = 0;
  std::future<void> copy_;
};

}  // namespace jobwake
