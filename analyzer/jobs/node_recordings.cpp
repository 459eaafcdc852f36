// Opens and reads the files of runs, also while `prune` packs them.

#include <fcntl.h>

#include <mutex>
#include <set>

#include "analyzer/jobs/runs.hpp"
#include "analyzer/jobs/unobserved_cpu.hpp"
#include "lib/recording/shown_text.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// Makes the ids of a heterogeneous step's tasks those that its programs see.
void add_task_offset(Recording& recording) {
  const uint32_t offset = recording.step ? recording.step->task_offset : 0;
  if (offset == 0) return;
  const uint32_t rank_offset = recording.progress && recording.progress->has_launched_ranks ? 0 : offset;
  for (Task& task : recording.tasks) task.id += offset;
  for (TaskExit& exit : recording.exits) exit.task += offset;
  for (Process& process : recording.processes) {
    process.task += offset;
    process.rank += process.launched ? 0 : offset;
  }
  for (Failure& failure : recording.failures) {
    failure.task += offset;
    failure.rank += rank_offset;
  }
  for (Singleton& singleton : recording.singletons) singleton.rank += rank_offset;
  for (Timeline& timeline : recording.timelines) timeline.rank += rank_offset;
}

NodeRecording from_head(Recording head, const fs::path& path, uid_t owner) {
  add_task_offset(head);
  make_fit_to_show(head);
  if (!head.step)
    fail("{} is cut off or damaged before its first record: nothing is readable", path.native());
  std::map<uint32_t, uint64_t> dying_us;
  std::map<uint32_t, std::vector<Circumstance>> task_circumstances;
  for (const Task& task : head.tasks) {
    if (task.dying_us != 0) dying_us[task.id] = task.dying_us;
    if (!task.circumstances.empty()) task_circumstances[task.id] = task.circumstances;
  }
  return {path,
          owner,
          std::move(*head.step),
          head.progress.value_or(Progress()),
          head.tasks.size(),
          std::move(head.exits),
          std::move(head.failures),
          JobState::named(head.slurm_state),
          std::move(dying_us),
          head.output.value_or(JobOutput()),
          std::move(task_circumstances),
          std::move(head.singletons)};
}

NodeRecording open_part(const OpenFile& file, const fs::path& path, const std::optional<PackMember>& member) {
  const uint64_t size_bytes = member ? member->size_bytes : file.status.st_size;
  const fs::path name = member ? fs::path(fmt::format("{} in {}", member->name, path.native())) : path;
  NodeRecording node = from_head(read_recording_head(file.fd, member ? member->offset : 0, size_bytes, name),
                                 name, file.status.st_uid);
  node.path = path;
  node.size_bytes = size_bytes;
  node.written_unix_us = modified_ns(file.status) / 1000;
  node.member = member;
  return node;
}

bool says_file_is_gone(const std::system_error& error) {
  return error.code().value() == ENOENT || error.code().value() == ESTALE;
}

OpenFile open_owned(const fs::path& path, uid_t owner) {
  OpenFile file = open_regular(path, O_NOFOLLOW);
  if (file.status.st_uid != owner) fail("{} has changed hands while it was read", path.native());
  return file;
}

/// By its name, since a pack that is made anew has it in another place. The latest pack's index is kept.
PackMember find_member(const OpenFile& pack, const fs::path& path, const std::string& name) {
  using Version = std::tuple<dev_t, ino_t, off_t, time_t, long>;
  static std::mutex mutex;
  static Version known_version;
  static std::map<std::string, PackMember> members;
  const struct stat& status = pack.status;
  const Version version(status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                        status.st_ctim.tv_nsec);
  const std::lock_guard lock(mutex);
  if (version != known_version) {
    const std::vector<PackMember> index = read_pack_index(pack, path);
    members.clear();
    for (const PackMember& member : index) members.emplace(member.name, member);
    known_version = version;
  }
  if (!members.contains(name)) fail("{} was removed while it was read", (path.parent_path() / name).native());
  return members.at(name);
}

ReadRecording read_packed(const fs::path& path, const std::string& name, uid_t owner, Detail detail) {
  const OpenFile pack = open_owned(path, owner);
  return decode_recording(read_member(pack, find_member(pack, path, name), path), path, detail);
}

/// `prune` removes a file only once a pack that holds it is in place.
ReadRecording read_stored(const NodeRecording& node, Detail detail) {
  const std::string name = node.member ? node.member->name : node.path.filename().native();
  const fs::path pack = node.path.parent_path() / pack_name;
  try {
    return node.member ? read_packed(node.path, name, node.owner, detail)
                       : read_recording(open_owned(node.path, node.owner), node.path, detail);
  } catch (const std::system_error& error) {
    if (!says_file_is_gone(error) || ::access(pack.c_str(), F_OK) != 0) throw;
  }
  return read_packed(pack, name, node.owner, detail);
}

/// Opens the loose files first and the packs last, so that a file that is packed meanwhile is in one of them.
class RecordingOpener {
 public:
  FoundFiles open(const std::vector<fs::path>& paths) {
    for (const fs::path& path : paths) attempt(path, [&] { open_loose(path); });
    for (const fs::path& path : packs_) attempt(path, [&] { open_pack(path); });
    return std::move(found_);
  }

 private:
  void attempt(const fs::path& path, const auto& work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      found_.may_pass |= dynamic_cast<const std::system_error*>(&error) != nullptr;
      found_.unreadable.emplace(path.parent_path(), error.what());
    }
  }

  void open_loose(const fs::path& path) {
    loose_.insert(path);
    try {
      const OpenFile file = open_regular(path, O_NOFOLLOW);
      if (is_pack(file)) {
        packs_.insert(path);
      } else {
        found_.files.push_back(open_part(file, path, std::nullopt));
      }
    } catch (const std::system_error& error) {
      const fs::path pack = path.parent_path() / pack_name;
      if (!says_file_is_gone(error) || ::access(pack.c_str(), F_OK) != 0) throw;
      loose_.erase(path);
      packs_.insert(pack);
    }
  }

  void open_pack(const fs::path& path) {
    const OpenFile file = open_regular(path, O_NOFOLLOW);
    for (const PackMember& member : read_pack_index(file, path)) {
      if (!loose_.contains(path.parent_path() / member.name))
        attempt(path, [&] { found_.files.push_back(open_part(file, path, member)); });
    }
  }

  FoundFiles found_;
  std::set<fs::path> loose_;
  std::set<fs::path> packs_;
};

}  // namespace

ReadRecording NodeRecording::read(Detail detail) const {
  ReadRecording read =
      fresh_bytes.empty() ? read_stored(*this, detail) : decode_recording(fresh_bytes, path, detail);
  add_task_offset(read.recording);
  account_for_unobserved_cpu(read.recording);
  make_fit_to_show(read.recording);
  return read;
}

NodeRecording fresh_node_recording(std::string bytes, const std::string& node, uid_t owner) {
  const std::string name = "the answer of " + node;
  NodeRecording file = from_head(decode_recording(bytes, name, Detail::core).recording, name, owner);
  file.fresh_bytes = std::move(bytes);
  return file;
}

FoundFiles open_recordings(const std::vector<fs::path>& paths) { return RecordingOpener().open(paths); }

}  // namespace jobwake
