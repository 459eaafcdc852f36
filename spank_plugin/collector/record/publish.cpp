#include "spank_plugin/collector/record/publish.hpp"

#include <sys/file.h>

#include "lib/recording/merge.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/error.hpp"
#include "lib/upkeep/own_files.hpp"

namespace jobwake {
namespace {

/// A file in the spool that this process has locked and read.
class SpooledFile {
 public:
  /// Throws if it is missing or no recording. Empty if someone else has it, or has just dealt with it.
  static std::optional<SpooledFile> take(OwnedDirectory directory, const std::string& name, int lock_flags) {
    OpenFile file = directory.open(name);
    const bool taken = ::flock(file.fd.get(), LOCK_EX | lock_flags) != 0 && errno == EWOULDBLOCK;
    if (taken || ::fstat(file.fd.get(), &file.status) != 0 || file.status.st_nlink == 0) return std::nullopt;
    ReadRecording read = read_recording(file, directory.path() / name);
    if (read.damaged_bytes > 0)
      read.recording.problems.push_back(
          {fmt::format("{} bytes were damaged in the spool", read.damaged_bytes)});
    return SpooledFile(std::move(directory), name, std::move(file.fd), std::move(read.recording));
  }

  Recording& recording() { return recording_; }

  /// Best effort: a full spool must not keep the bytes from the store.
  void update(std::string_view bytes) {
    try {
      lock_ = directory_.replace(name_, bytes, OwnedDirectory::Durability::cached);
    } catch (const std::system_error&) {
      return;
    }
  }

  fs::path move_to(const fs::path& store, const Step& step, std::string_view bytes) {
    try {
      fs::path published = put_in_store(store, step, bytes);
      directory_.remove(name_);
      return published;
    } catch (const std::runtime_error& error) {
      fail("{}; it stays in {} for `jobwake recover`", error.what(), directory_.path().native());
    }
  }

 private:
  SpooledFile(OwnedDirectory directory, std::string name, Fd lock, Recording recording)
      : directory_(std::move(directory)),
        name_(std::move(name)),
        lock_(std::move(lock)),
        recording_(std::move(recording)) {}

  OwnedDirectory directory_;
  std::string name_;
  Fd lock_;
  Recording recording_;
};

/// The last checkpoint, or what another step has recovered since the collector died.
std::optional<Recording> stored_copy(const fs::path& store, const Step& step) {
  try {
    return read_recording(open_in_store(store, step), store).recording;
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

/// A writer that is killed before its rename leaves one.
void remove_if_abandoned(const OwnedDirectory& directory, const std::string& temporary) {
  const OpenFile file = directory.open(temporary);
  if (!is_own_draft(file, directory.path() / temporary)) return;
  const bool old = unix_now_us() > modified_ns(file.status) / 1000 + to_us(10s);
  if (old && ::flock(file.fd.get(), LOCK_EX | LOCK_NB) == 0) directory.remove(temporary);
}

}  // namespace

void publish(const fs::path& spool, const fs::path& store, Recording known,
             const std::function<void(Recording&)>& complete) {
  const auto snapshot_after = [&](Recording earlier) {
    append_part(earlier, std::move(known));
    settle(earlier);
    complete(earlier);
    return encode_snapshot(std::move(earlier));
  };
  const Step step = known.step.value();
  std::optional<SpooledFile> spooled;
  std::string spool_failure = "its spool file is gone";
  try {
    if (!spool.empty()) spooled = SpooledFile::take(open_spool(spool), spool_file_name(step), 0);
  } catch (const std::runtime_error& error) {
    spool_failure = error.what();
  }
  if (spooled) {
    const std::string bytes = snapshot_after(std::move(spooled->recording()));
    // The exit statuses go to the spool first, since the store may hang until this process is killed.
    spooled->update(bytes);
    spooled->move_to(store, step, bytes);
    return;
  }
  std::optional<Recording> earlier = stored_copy(store, step);
  const bool whole = earlier && earlier->progress && earlier->progress->finished;
  if (known.problems.empty() && !whole)
    known.problems.push_back({"the profile ends early: " + spool_failure});
  put_in_store(store, step, snapshot_after(std::move(earlier).value_or(Recording())));
}

Recovered recover(const fs::path& spool, const fs::path& store, const Step* like, Instant deadline) {
  Recovered recovered;
  for (const std::string& name : list_directory(open_spool(spool).path())) {
    if (Clock::now() > deadline) break;
    try {
      if (name.starts_with('.')) remove_if_abandoned(open_spool(spool), name);
      // To lock another node's file, even for a look, would make that node pass over it.
      if (!name.ends_with(recording_extension) || (like && !is_spool_file_of(name, like->node))) continue;
      auto spooled = SpooledFile::take(open_spool(spool), name, LOCK_NB);
      if (!spooled) continue;
      const std::optional<Step> step = spooled->recording().step;
      if (!step) fail("{} is cut off before its first record", name);
      if (name != spool_file_name(*step)) continue;  // A copy that the user has made.
      if (like && step->cluster != like->cluster) continue;
      recovered.published.push_back(
          spooled->move_to(store, *step, encode_snapshot(std::move(spooled->recording()))));
    } catch (const std::runtime_error& error) {
      recovered.failures.emplace_back(error.what());
    }
  }
  return recovered;
}

}  // namespace jobwake
