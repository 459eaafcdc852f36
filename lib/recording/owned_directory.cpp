#include "lib/recording/owned_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "lib/sys/error.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {

OwnedDirectory OwnedDirectory::under(const fs::path& root, const std::string& name, Readers readers) {
  ::mkdir(root.c_str(), 0700);
  const int mkdir_error = errno;
  Fd fd(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0) {
    if (errno != ENOENT) fail_errno("cannot open {}", root.native());
    errno = mkdir_error;
    fail_errno("{} is missing and cannot be created", root.native());
  }
  const bool group_reads = readers == Readers::owner_and_inherited_group && (status.st_mode & S_ISGID);
  const OwnedDirectory parent(std::move(fd), root, group_reads);
  if (std::optional<OwnedDirectory> own = parent.own_child(name)) return std::move(*own);
  std::vector<OwnedDirectory> earlier = parent.own_children(name);
  return earlier.empty() ? parent.child(name) : std::move(earlier.front());
}

std::vector<OwnedDirectory> OwnedDirectory::all_under(const fs::path& root, const std::string& name) {
  OwnedDirectory usual = under(root, name, Readers::owner);
  const OwnedDirectory parent(Fd(::open(root.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)), root, false);
  std::vector<OwnedDirectory> all = parent.own_children(name);
  // The root may be closed to listing.
  if (all.empty()) all.push_back(std::move(usual));
  return all;
}

std::optional<OwnedDirectory> OwnedDirectory::own_child(const std::string& name) const {
  Fd fd(::openat(fd_.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat status {};
  if (!fd || ::fstat(fd.get(), &status) != 0 || status.st_uid != ::geteuid()) return std::nullopt;
  return OwnedDirectory(std::move(fd), path_ / name, group_reads_ && (status.st_mode & S_ISGID));
}

std::vector<OwnedDirectory> OwnedDirectory::own_children(const std::string& name) const {
  const std::string stem = name + "~";
  std::vector<OwnedDirectory> children;
  for (const std::string& each : list_directory(path_)) {
    if (each != name && !each.starts_with(stem)) continue;
    if (std::optional<OwnedDirectory> own = own_child(each)) children.push_back(std::move(*own));
  }
  std::ranges::sort(children, {}, &OwnedDirectory::path);
  return children;
}

OwnedDirectory OwnedDirectory::child(const std::string& name) const {
  // The first are the same on every node. The later ones cannot be foreseen, and so not be taken.
  constexpr uint32_t counted_attempts = 10;
  for (uint32_t attempt = 0; attempt < 2 * counted_attempts; ++attempt) {
    const uint32_t number = attempt < counted_attempts ? attempt : std::random_device()();
    const std::string candidate = attempt == 0 ? name : fmt::format("{}~{}", name, number);
    const bool made = ::mkdirat(fd_.get(), candidate.c_str(), group_reads_ ? 0770 : 0700) == 0;
    if (!made && errno != EEXIST) fail_errno("cannot create {}", (path_ / candidate).native());
    if (std::optional<OwnedDirectory> own = own_child(candidate)) return std::move(*own);
    if (made && ::unlinkat(fd_.get(), candidate.c_str(), AT_REMOVEDIR) == 0) {
      throw SquashedUser(
          fmt::format("{} cannot own files in {}: its file system gives them to another user, "
                      "as root squash does",
                      user_name(::geteuid()), path_.native()));
    }
  }
  fail("cannot create {}: that name and its alternatives are taken", (path_ / name).native());
}

Fd OwnedDirectory::replace(const std::string& name, std::string_view bytes, Durability durability,
                           std::string_view writer) const {
  const std::string temporary = fmt::format(".{}{}.new", name, writer);
  remove(temporary);
  room().check(Content::recording, bytes.size(), path_);
  Fd fd(::openat(fd_.get(), temporary.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC,
                 group_reads_ ? 0640 : 0600));
  // Messages name the directory, so that a fault reads the same from every node.
  if (!fd) fail_errno("cannot write to {}", path_.native());
  // Tells others that a file in the spool is in use. The store's file system may have no locks.
  if (durability == Durability::cached) ::flock(fd.get(), LOCK_EX | LOCK_NB);
  try {
    write_all(fd, bytes, path_);
    if ((durability == Durability::on_disk && ::fdatasync(fd.get()) != 0) ||
        ::renameat(fd_.get(), temporary.c_str(), fd_.get(), name.c_str()) != 0) {
      fail_errno("cannot write to {}", path_.native());
    }
  } catch (...) {
    remove(temporary);
    throw;
  }
  return fd;
}

bool OwnedDirectory::renew(const std::string& name) const {
  return ::utimensat(fd_.get(), name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0;
}

void OwnedDirectory::add_once(const std::string& name, std::string_view bytes) const {
  constexpr time_t longest_write_s = 600;
  const std::string claim = "." + name + ".claim";
  struct stat status {};
  if (::fstatat(fd_.get(), claim.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      status.st_mtime + longest_write_s < ::time(nullptr))
    remove(claim);
  const Fd file(::openat(fd_.get(), claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         group_reads_ ? 0640 : 0600));
  if (!file && errno == EEXIST) return;
  if (!file) fail_errno("cannot write to {}", path_.native());
  try {
    write_all(file, bytes, path_);
    // A file server tells of a full quota only now.
    if (::fdatasync(file.get()) != 0 || ::renameat(fd_.get(), claim.c_str(), fd_.get(), name.c_str()) != 0)
      fail_errno("cannot write to {}", path_.native());
  } catch (...) {
    remove(claim);
    throw;
  }
}

OpenFile OwnedDirectory::open(const std::string& name) const { return open_for(name, O_RDONLY); }

OpenFile OwnedDirectory::open_to_lock(const std::string& name) const {
  const bool writable = ::faccessat(fd_.get(), name.c_str(), W_OK, 0) == 0;
  return open_for(name, writable ? O_RDWR : O_RDONLY);
}

OpenFile OwnedDirectory::open_for(const std::string& name, int access) const {
  const fs::path target = path_ / name;
  OpenFile file{Fd(::openat(fd_.get(), name.c_str(), access | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))};
  if (!file.fd || ::fstat(file.fd.get(), &file.status) != 0) fail_errno("cannot open {}", target.native());
  if (!S_ISREG(file.status.st_mode) || file.status.st_uid != ::geteuid()) {
    fail("{} is not a regular file of this user's", target.native());
  }
  return file;
}

void OwnedDirectory::remove(const std::string& name) const { ::unlinkat(fd_.get(), name.c_str(), 0); }

}  // namespace jobwake
