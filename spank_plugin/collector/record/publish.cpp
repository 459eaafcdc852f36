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

enum class Lock { held, taken, unsupported };

Lock try_lock(const OpenFile& file, int flags) {
  if (TEMP_FAILURE_RETRY(::flock(file.fd.get(), LOCK_EX | flags)) == 0) return Lock::held;
  return errno == EWOULDBLOCK ? Lock::taken : Lock::unsupported;
}

/// For a spool without locks. A live collector writes twice a second, unless its job is suspended.
bool is_plainly_over(const Recording& recording, const struct stat& status) {
  const bool all_exited = !recording.exits.empty() && recording.exits.size() >= recording.tasks.size();
  return all_exited || modified_ns(status) / 1000 + to_us(24h) < unix_now_us();
}

/// A file in the spool that this process has locked and read.
class SpooledFile {
 public:
  /// Throws if it is missing or no recording. Empty if someone else has it, or has just dealt with it.
  /// With LOCK_NB it is another step's.
  static std::optional<SpooledFile> take(const OwnedDirectory& directory, const std::string& name,
                                         int lock_flags) {
    OpenFile file = directory.open_to_lock(name);
    const Lock lock = try_lock(file, lock_flags);
    if (lock == Lock::taken || ::fstat(file.fd.get(), &file.status) != 0 ||
        !is_still_at(directory.path() / name, file.fd))
      return std::nullopt;
    ReadRecording read = read_recording(file, directory.path() / name);
    if (lock == Lock::unsupported && lock_flags == LOCK_NB && !is_plainly_over(read.recording, file.status))
      return std::nullopt;
    if (read.damaged_bytes > 0)
      read.recording.problems.push_back(
          {fmt::format("{} bytes were damaged in the spool", read.damaged_bytes)});
    return SpooledFile(directory, name, std::move(file.fd), std::move(read.recording));
  }

  Recording& recording() { return recording_; }

  /// Best effort: a full spool must not keep the bytes from the store.
  void update(std::string_view bytes) {
    try {
      lock_ = directory_->replace(name_, bytes, OwnedDirectory::Durability::cached);
    } catch (const std::system_error&) {
      return;
    }
  }

  fs::path move_to(const fs::path& store, const Step& step, std::string_view bytes) {
    try {
      fs::path published = put_in_store(store, step, bytes);
      directory_->remove(name_);
      return published;
    } catch (const std::runtime_error& error) {
      fail("{}; it stays in {} for `jobwake recover`", error.what(), directory_->path().native());
    }
  }

 private:
  SpooledFile(const OwnedDirectory& directory, std::string name, Fd lock, Recording recording)
      : directory_(&directory),
        name_(std::move(name)),
        lock_(std::move(lock)),
        recording_(std::move(recording)) {}

  const OwnedDirectory* directory_;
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
  const OpenFile file = directory.open_to_lock(temporary);
  if (!is_own_draft(file, directory.path() / temporary)) return;
  const bool old = unix_now_us() > modified_ns(file.status) / 1000 + to_us(10s);
  if (old && try_lock(file, LOCK_NB) != Lock::taken) directory.remove(temporary);
}

/// Empty if it is not for the caller to publish.
std::optional<fs::path> recover_file(const OwnedDirectory& directory, const std::string& name,
                                     const fs::path& store, const Step* like) {
  // To lock another node's file, even for a look, would make that node pass over it.
  if (!name.ends_with(recording_extension) || (like && !is_spool_file_of(name, like->node)))
    return std::nullopt;
  auto spooled = SpooledFile::take(directory, name, LOCK_NB);
  if (!spooled) return std::nullopt;
  const std::optional<Step> step = spooled->recording().step;
  if (!step) fail("{} is cut off before its first record", name);
  const bool is_users_copy = name != spool_file_name(*step);
  if (is_users_copy || (like && step->cluster != like->cluster)) return std::nullopt;
  return spooled->move_to(store, *step, encode_snapshot(std::move(spooled->recording())));
}

/// The usual one, unless the step began while another was.
OwnedDirectory spool_of_step(const fs::path& spool, const Step& step) {
  const auto has_step = [&](const OwnedDirectory& directory) {
    return ::access((directory.path() / spool_file_name(step)).c_str(), F_OK) == 0;
  };
  OwnedDirectory usual = open_spool(spool);
  if (has_step(usual)) return usual;
  std::vector<OwnedDirectory> all = open_all_spools(spool);
  const auto found = std::ranges::find_if(all, has_step);
  return std::move(found == all.end() ? usual : *found);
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
  std::optional<OwnedDirectory> directory;
  std::optional<SpooledFile> spooled;
  std::string spool_failure = "its spool file is gone";
  try {
    if (!spool.empty()) directory = spool_of_step(spool, step);
    if (directory) spooled = SpooledFile::take(*directory, spool_file_name(step), 0);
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
  for (const OwnedDirectory& directory : open_all_spools(spool)) {
    for (const std::string& name : list_directory(directory.path())) {
      if (Clock::now() > deadline) return recovered;
      try {
        if (name.starts_with('.')) {
          remove_if_abandoned(directory, name);
        } else if (std::optional<fs::path> published = recover_file(directory, name, store, like)) {
          recovered.published.push_back(std::move(*published));
        }
      } catch (const std::runtime_error& error) {
        recovered.failures.emplace_back(error.what());
      }
    }
  }
  return recovered;
}

}  // namespace jobwake
