#include "analyzer/admin/packing.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include "lib/sys/error.hpp"
#include "lib/upkeep/removal.hpp"

namespace jobwake {
namespace {

std::string pack_draft_name() { return fmt::format(".{}.new", pack_name); }

bool is_draft_now(const Fd& directory, const Fd& file) {
  struct stat named {};
  struct stat opened {};
  return ::fstatat(directory.get(), pack_draft_name().c_str(), &named, AT_SYMLINK_NOFOLLOW) == 0 &&
         ::fstat(file.get(), &opened) == 0 && named.st_ino == opened.st_ino;
}

/// A draft's writer holds a lock on it, which a kill releases. Without locks, only its age can tell.
void remove_draft_of_killed_prune(const Fd& directory, const fs::path& path) {
  const std::string name = pack_draft_name();
  OpenFile draft{Fd(::openat(directory.get(), name.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))};
  if (!draft.fd || ::fstat(draft.fd.get(), &draft.status) != 0 || !is_own_draft(draft, path / name)) return;
  const bool locked = ::flock(draft.fd.get(), LOCK_EX | LOCK_NB) == 0;
  const bool is_left = locked || (errno != EWOULDBLOCK && is_abandoned({path / name, draft.status}));
  if (is_left && is_draft_now(directory, draft.fd)) ::unlinkat(directory.get(), name.c_str(), 0);
}

/// Making it claims the directory. None if another prune has that.
Fd claim_new_pack(const Fd& directory, const fs::path& path, mode_t mode) {
  remove_draft_of_killed_prune(directory, path);
  Fd pack(
      ::openat(directory.get(), pack_draft_name().c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!pack && errno == EEXIST) return {};
  if (!pack || ::fchmod(pack.get(), mode | S_IWUSR) != 0) fail_errno("cannot write to {}", path.native());
  const bool lost_race = ::flock(pack.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  return lost_race || !is_draft_now(directory, pack) ? Fd() : std::move(pack);
}

bool is_as_seen(const struct stat& status, const NodeRecording& file) {
  return status.st_uid == file.owner && modified_ns(status) / 1000 == file.written_unix_us;
}

void write_pack(const Fd& pack, const std::vector<NodeRecording>& files, const fs::path& shown) {
  std::vector<PackMember> members;
  members.reserve(files.size());
  for (const NodeRecording& file : files)
    members.push_back(file.member.value_or(PackMember{file.path.filename(), file.size_bytes}));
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

/// The new pack must not take the place of anything but the one whose members it has.
void check_old_pack(const PackPlan& plan, const fs::path& path) {
  struct stat status {};
  const bool is_there = ::lstat(path.c_str(), &status) == 0;
  const bool is_same = plan.old_pack && status.st_ino == plan.old_pack->status.st_ino &&
                       status.st_size == plan.old_pack->status.st_size;
  if (is_there && !is_same) fail("{} was packed meanwhile", path.parent_path().native());
}

/// False if the pack has a member of another name, or is too damaged to say.
bool is_within(const StoredFile& pack, const std::set<std::string>& names) {
  try {
    return std::ranges::all_of(read_pack_index(open_regular(pack.path, O_NOFOLLOW), pack.path),
                               [&](const PackMember& member) { return names.contains(member.name); });
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

std::optional<PackPlan> plan_packing(const Sifted& directory) {
  const auto has_needed_name = [](const fs::path& path) {
    return path.filename() == pack_name || path.filename() == pack_draft_name();
  };
  if (directory.ours.size() < 2 || std::ranges::any_of(directory.others, has_needed_name) ||
      std::ranges::any_of(directory.closed, has_needed_name))
    return std::nullopt;
  PackPlan plan{open_recordings(paths_of(directory.ours)).files};
  std::set<std::string> names;
  for (const NodeRecording& file : plan.members)
    names.insert(file.member ? file.member->name : file.path.filename().native());
  for (const StoredFile& file : directory.ours) {
    if (file.path.filename() == pack_name) plan.old_pack = file;
    if (names.contains(file.path.filename())) plan.loose.push_back(file);
  }
  if (plan.loose.empty() || plan.members.size() < 2) return std::nullopt;
  return !plan.old_pack || is_within(*plan.old_pack, names) ? std::optional(plan) : std::nullopt;
}

bool pack_directory(const fs::path& store, const PackPlan& plan) {
  const fs::path path = plan.loose.front().path.parent_path();
  const Fd directory = open_below(store, path);
  const std::string draft = pack_draft_name();
  const Fd pack = claim_new_pack(directory, path, plan.loose.front().status.st_mode & 0640);
  if (!pack) return false;
  uint64_t size_bytes = 0;
  for (const NodeRecording& file : plan.members) size_bytes += file.size_bytes;
  try {
    Room(directory).check(Content::recording, size_bytes, path);
    write_pack(pack, plan.members, path);
    check_old_pack(plan, path / pack_name);
    // Some file systems lock only against the same host.
    if (!is_draft_now(directory, pack)) return false;
    if (::renameat(directory.get(), draft.c_str(), directory.get(), pack_name.data()) != 0)
      fail_errno("cannot write to {}", path.native());
  } catch (...) {
    if (is_draft_now(directory, pack)) ::unlinkat(directory.get(), draft.c_str(), 0);
    throw;
  }
  if (::fsync(directory.get()) != 0 && errno != EINVAL) fail_errno("cannot write to {}", path.native());
  for (const StoredFile& file : plan.loose) remove_as_seen(store, file);
  return true;
}

}  // namespace jobwake
