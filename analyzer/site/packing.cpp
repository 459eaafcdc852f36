#include "analyzer/site/packing.hpp"

#include <fcntl.h>

#include "lib/sys/error.hpp"
#include "lib/upkeep/removal.hpp"

namespace jobwake {
namespace {

constexpr time_t longest_packing_s = 3600;

/// Making it claims the directory, against another prune.
Fd claim_new_pack(const Fd& directory, const std::string& name, const fs::path& shown, mode_t mode) {
  struct stat status {};
  if (::fstatat(directory.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      status.st_mtime + longest_packing_s < ::time(nullptr))
    ::unlinkat(directory.get(), name.c_str(), 0);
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

std::string pack_draft_name() { return fmt::format(".{}.new", pack_name); }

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

void pack_directory(const fs::path& store, const PackPlan& plan) {
  const fs::path path = plan.loose.front().path.parent_path();
  const Fd directory = open_below(store, path);
  const std::string draft = pack_draft_name();
  const Fd pack = claim_new_pack(directory, draft, path, plan.loose.front().status.st_mode & 0640);
  try {
    write_pack(pack, plan.members, path);
    check_old_pack(plan, path / pack_name);
    if (::renameat(directory.get(), draft.c_str(), directory.get(), pack_name.data()) != 0)
      fail_errno("cannot write to {}", path.native());
  } catch (...) {
    ::unlinkat(directory.get(), draft.c_str(), 0);
    throw;
  }
  if (::fsync(directory.get()) != 0 && errno != EINVAL) fail_errno("cannot write to {}", path.native());
  for (const StoredFile& file : plan.loose) remove_as_seen(store, file);
}

}  // namespace jobwake
