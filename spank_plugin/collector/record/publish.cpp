#include "spank_plugin/collector/record/publish.hpp"

#include "lib/recording/merge.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {

void publish(const fs::path& spool, const fs::path& store, Recording known) {
  const Step step = known.step.value();
  const std::string name = spool_file_name(step);
  std::optional<OwnedDirectory> directory;
  Recording recording;
  try {
    OwnedDirectory opened = open_spool(spool);
    ReadRecording spooled = read_recording(opened.open(name), opened.path() / name);
    if (spooled.damaged_bytes > 0)
      known.problems.push_back({fmt::format("{} bytes were damaged in the spool", spooled.damaged_bytes)});
    recording = std::move(spooled.recording);
    directory = std::move(opened);
  } catch (const std::runtime_error& error) {
    if (known.problems.empty()) known.problems.push_back({error.what()});
  }
  append_part(recording, std::move(known));
  settle(recording);
  const std::string bytes = encode_snapshot(std::move(recording));
  if (!directory) {
    put_in_store(store, step, bytes);
    return;
  }

  // The exit statuses go to the spool first, since the store may hang until this process is killed.
  try {
    directory->replace(name, bytes, OwnedDirectory::Durability::cached);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): a full spool must not keep them from
                                        // the store
  }
  try {
    put_in_store(store, step, bytes);
  } catch (const std::runtime_error& error) {
    fail("{}; the recording stays in {}", error.what(), (directory->path() / name).native());
  }
  directory->remove(name);
}

}  // namespace jobwake
