#include "spank_plugin/collector/record/spool.hpp"

#include "lib/recording/reader.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"

namespace jobwake {

Spool::Spool(const fs::path& root, const Step& step)
    : directory_(open_spool(root)), name_(spool_file_name(step)) {}

void Spool::write(Recorder& recorder, Extent at_least) {
  const size_t room = std::exchange(journal_room_, 0);
  if (room > 0 && at_least == Extent::changes && !recorder.needs_snapshot()) {
    const std::string entry = encode_journal_entry(recorder.take(Extent::changes));
    write_all(file_, entry, directory_.path());
    journal_room_ = room - std::min(room, entry.size());
    return;
  }
  constexpr size_t least_journal_bytes = 4096;
  const std::string snapshot = encode_snapshot(recorder.take(Extent::everything));
  file_ = directory_.replace(name_, snapshot, OwnedDirectory::Durability::cached);
  journal_room_ = std::max(least_journal_bytes, 2 * snapshot.size());
}

bool Spool::checkpoint(const fs::path& store, const Step& step) {
  if (copy_.valid() && copy_.wait_for(0s) != std::future_status::ready) return false;
  // A failure is dropped with the future: the next checkpoint tries again, and the publisher reports the
  // last.
  copy_ = std::async(std::launch::async,
                     [store, step, bytes = read_all(directory_.open(name_).fd, max_recording_bytes, name_)] {
                       put_in_store(store, step, bytes);
                     });
  return true;
}

}  // namespace jobwake
