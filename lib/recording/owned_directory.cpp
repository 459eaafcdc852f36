#include "lib/recording/owned_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cstdio>

#include "lib/sys/error.hpp"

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
  return OwnedDirectory(std::move(fd), root, group_reads).child(name);
}

OwnedDirectory OwnedDirectory::child(const std::string& name) const {
  constexpr int max_attempts = 10000;
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    const std::string candidate = attempt == 0 ? name : fmt::format("{}~{}", name, attempt);
    if (::mkdirat(fd_.get(), candidate.c_str(), group_reads_ ? 0770 : 0700) != 0 && errno != EEXIST) {
      fail_errno("cannot create {}", (path_ / candidate).native());
    }
    Fd fd(::openat(fd_.get(), candidate.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    struct stat status {};
    if (fd && ::fstat(fd.get(), &status) == 0 && status.st_uid == ::geteuid()) {
      return {std::move(fd), path_ / candidate, group_reads_ && (status.st_mode & S_ISGID)};
    }
  }
  fail("cannot create {}: that name and its {} alternatives are taken", (path_ / name).native(),
       max_attempts);
}

Fd OwnedDirectory::replace(const std::string& name, std::string_view bytes, Durability durability,
                           std::string_view writer) const {
  const std::string temporary = fmt::format(".{}{}.new", name, writer);
  remove(temporary);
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

void OwnedDirectory::add_once(const std::string& name, std::string_view bytes) const {
  constexpr time_t longest_write_s = 600;
  // The time of use tells which are still needed.
  if (::utimensat(fd_.get(), name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW) == 0) return;
  const std::string claim = "." + name + ".claim";
  struct stat status {};
  if (::fstatat(fd_.get(), claim.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 &&
      status.st_mtime + longest_write_s < ::time(nullptr))
    remove(claim);
  const Fd file(::openat(fd_.get(), claim.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         group_reads_ ? 0640 : 0600));
  if (!file) return;
  try {
    write_all(file, bytes, path_);
    if (::renameat(fd_.get(), claim.c_str(), fd_.get(), name.c_str()) != 0)
      fail_errno("cannot write to {}", path_.native());
  } catch (...) {
    remove(claim);
    throw;
  }
}

OpenFile OwnedDirectory::open(const std::string& name) const {
  const fs::path target = path_ / name;
  OpenFile file{Fd(::openat(fd_.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))};
  if (!file.fd || ::fstat(file.fd.get(), &file.status) != 0) fail_errno("cannot open {}", target.native());
  if (!S_ISREG(file.status.st_mode) || file.status.st_uid != ::geteuid()) {
    fail("{} is not a regular file of this user's", target.native());
  }
  return file;
}

void OwnedDirectory::remove(const std::string& name) const { ::unlinkat(fd_.get(), name.c_str(), 0); }

}  // namespace jobwake
