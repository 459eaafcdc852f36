#include "spank_plugin/collector/record/spool.hpp"

#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

Spool::Spool(const fs::path& root, const Step& step)
    : root_(root), directory_(open_spool(root)), name_(spool_file_name(step)) {}

void Spool::write(Recorder& recorder, Extent at_least) {
  const size_t room = std::exchange(journal_room_, 0);
  const bool was_removed = file_ && !is_still_at(directory_.path() / name_, file_);
  if (room > 0 && at_least == Extent::changes && !recorder.needs_snapshot() && !was_removed) {
    const std::string entry = encode_journal_entry(recorder.take(Extent::changes));
    write_all(file_, entry, directory_.path());
    journal_room_ = room - std::min(room, entry.size());
    return;
  }
  // Whatever cleans the spool may have taken the directory too.
  if (was_removed) directory_ = open_spool(root_);
  constexpr size_t least_journal_bytes = 4096;
  const std::string snapshot = encode_snapshot(recorder.take(Extent::everything));
  file_ = directory_.replace(name_, snapshot, OwnedDirectory::Durability::cached);
  journal_room_ = std::max(least_journal_bytes, 2 * snapshot.size());
}

/// A snapshot leaves the journal behind, so the next write is one too.
std::string Spool::latest_bytes(Recorder& recorder) {
  journal_room_ = 0;
  return encode_snapshot(recorder.take(Extent::everything));
}

bool Spool::checkpoint(const fs::path& store, Recorder& recorder) {
  if (copy_.valid() && copy_.wait_for(0s) != std::future_status::ready) return false;
  // A failure is dropped with the future: the next checkpoint tries again, and the publisher reports the
  // last.
  try {
    copy_ = std::async(std::launch::async, [store, step = recorder.step(), bytes = latest_bytes(recorder)] {
      put_in_store(store, step, bytes);
    });
  } catch (const std::system_error&) {
    return false;  // The user may start no more threads.
  }
  return true;
}

void Spool::bypass(const fs::path& store, Recorder& recorder) {
  if (copy_.valid()) copy_.wait();
  put_in_store(store, recorder.step(), latest_bytes(recorder));
  directory_.remove(name_);
}

}  // namespace jobwake
