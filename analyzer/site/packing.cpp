#include "analyzer/site/packing.hpp"

#include <fcntl.h>

#include "analyzer/site/walk.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr time_t longest_packing_s = 3600;

/// Making it claims the directory, against another prune.
Fd claim_new_pack(const Fd& directory, const std::string& name, const fs::path& shown, mode_t mode) {
  struct stat status {};
  if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      status.st_mtime + longest_packing_s < ::time(nullptr))
    remove_file(directory, name);
  Fd pack(::openat(directory.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!pack && errno == EEXIST)
    fail("{} is being packed by another prune, or was in the last hour", shown.native());
  if (!pack || ::fchmod(pack.get(), mode) != 0) fail_errno("cannot write to {}", shown.native());
  return pack;
}

bool is_as_seen(const struct stat& status, const NodeRecording& file) {
  return status.st_uid == file.owner && modified_ns(status) / 1000 == file.written_unix_us;
}

void write_pack(const Fd& pack, const std::vector<NodeRecording>& files, const fs::path& shown) {
  std::vector<PackMember> members;
  members.reserve(files.size());
  for (const NodeRecording& file : files)
    members.push_back(file.member.value_or(PackMember{file.path.filename(), file.size_bytes}));
  // A pack that none of the files is from must hold nothing more than they do.
  const bool has_old_pack = std::any_of(files.begin(), files.end(),
                                        [](const NodeRecording& file) { return file.member.has_value(); });
  if (!has_old_pack && fs::exists(shown / pack_name)) {
    for (const PackMember& old :
         read_pack_index(open_regular(shown / pack_name, O_NOFOLLOW), shown / pack_name)) {
      if (std::none_of(members.begin(), members.end(),
                       [&](const PackMember& each) { return each.name == old.name; }))
        fail("{} was packed meanwhile", shown.native());
    }
  }
  write_all(pack, encode_pack_start(members), shown);
  uint64_t written_us = 0;
  for (size_t i = 0; i < files.size(); ++i) {
    const OpenFile source = open_regular(files[i].path, O_NOFOLLOW);
    const std::string bytes = read_member(source, members[i], files[i].path);
    if (!is_as_seen(source.status, files[i]) || bytes.size() != members[i].size_bytes)
      fail("{} changed while it was packed", files[i].path.native());
    write_all(pack, bytes, shown);
    written_us = std::max(written_us, files[i].written_unix_us);
  }
  // The job is no younger for being packed.
  const timespec written{static_cast<time_t>(written_us / 1'000'000),
                         static_cast<long>(written_us % 1'000'000 * 1000)};
  const timespec times[] = {written, written};
  if (::fsync(pack.get()) != 0 || ::futimens(pack.get(), times) != 0)
    fail_errno("cannot write to {}", shown.native());
}

}  // namespace

void pack_directory(const fs::path& store, const std::vector<NodeRecording>& files) {
  const fs::path path = files.front().path.parent_path();
  const Fd directory = open_below(store, path);
  const std::string temporary = fmt::format(".{}.new", pack_name);
  const Fd pack = claim_new_pack(directory, temporary, path,
                                 open_regular(files.front().path, O_NOFOLLOW).status.st_mode & 0640);
  try {
    write_pack(pack, files, path);
    if (::renameat(directory.get(), temporary.c_str(), directory.get(), pack_name.data()) != 0)
      fail_errno("cannot write to {}", path.native());
  } catch (...) {
    remove_file(directory, temporary);
    throw;
  }
  if (::fsync(directory.get()) != 0 && errno != EINVAL) fail_errno("cannot write to {}", path.native());
  for (const NodeRecording& file : files) {
    struct stat status {};
    if (!file.member && ::lstat(file.path.c_str(), &status) == 0 && is_as_seen(status, file))
      remove_file(directory, file.path);
  }
}

}  // namespace jobwake
