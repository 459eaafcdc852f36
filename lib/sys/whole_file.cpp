#include "lib/sys/whole_file.hpp"

#include <fcntl.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <sys/xattr.h>

#include <optional>
#include <random>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// Empty if one of them is a link of /proc, which stands for an open descriptor and not for a name.
std::optional<fs::path> follow_links(fs::path path) {
  constexpr int most_links = 40;
  for (int count = 0; count < most_links; ++count) {
    std::error_code no_link;
    const fs::path next = fs::read_symlink(path, no_link);
    if (no_link) break;
    struct statfs system {};
    if (::statfs(path.parent_path().c_str(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC)
      return std::nullopt;
    path = path.parent_path() / next;
  }
  return path;
}

fs::path draft_name_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".jobwake-{:x}.new", std::random_device()());
}

}  // namespace

WholeFile::WholeFile(fs::path path) : path_(std::move(path)) {
  // The kernel goes first, since it refuses links and files that others have planted in /tmp.
  const bool exists = ::stat(path_.c_str(), &old_.status) == 0;
  if (!exists && errno != ENOENT) fail_errno("cannot create {}", path_.native());
  const std::optional<fs::path> target = follow_links(fs::absolute(path_));
  if (exists || !target) {
    const int appending = target ? 0 : O_APPEND;
    old_.fd = Fd(::open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | appending, 0666));
    if (!old_.fd) fail_errno("cannot create {}", path_.native());
    if (!target || !S_ISREG(old_.status.st_mode)) return;
  }
  target_ = *target;
  way_ = Way::rename;
  if (!start_draft() && (!exists || (errno != EACCES && errno != EPERM && errno != EROFS)))
    fail_errno("cannot create {}", path_.native());
  if (exists && (!draft_ || !give_draft_old_rights())) {
    drop_draft();
    way_ = Way::overwrite;
  }
}

WholeFile::~WholeFile() { drop_draft(); }

/// Without a name where the file system can do that, so that not even a kill leaves it behind.
bool WholeFile::start_draft() {
  const mode_t mode = old_.fd ? 0600 : 0666;
  if (::access("/proc/self/fd", F_OK) == 0)
    draft_ = Fd(::open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode));
  if (draft_) return true;
  const fs::path name = draft_name_beside(target_);
  draft_ = Fd(::open(name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (draft_) draft_path_ = name;
  return static_cast<bool>(draft_);
}

/// False if the draft cannot become all that the old file is.
bool WholeFile::give_draft_old_rights() const {
  constexpr const char* acl_name = "system.posix_acl_access";
  // STATX_ATTR_MOUNT_ROOT, which the headers of Linux have only since 5.8.
  constexpr uint64_t is_mount_point = 0x2000;
  const struct stat& old = old_.status;
  struct statx mounted {};
  ::statx(old_.fd.get(), "", AT_EMPTY_PATH, 0, &mounted);
  if (old.st_nlink > 1 || (mounted.stx_attributes & is_mount_point)) return false;
  if (::fchown(draft_.get(), old.st_uid, old.st_gid) != 0 || ::fchmod(draft_.get(), old.st_mode & 0777) != 0)
    return false;
  std::string acl(XATTR_SIZE_MAX, '\0');
  const ssize_t size = ::fgetxattr(old_.fd.get(), acl_name, acl.data(), acl.size());
  if (size > 0) return ::fsetxattr(draft_.get(), acl_name, acl.data(), size, 0) == 0;
  ::fremovexattr(draft_.get(), acl_name);
  return true;
}

void WholeFile::drop_draft() {
  draft_ = Fd();
  if (!draft_path_.empty()) ::unlink(std::exchange(draft_path_, {}).c_str());
}

void WholeFile::write(std::string_view bytes) {
  if (way_ == Way::overwrite) {
    held_ += bytes;
  } else {
    write_all(way_ == Way::rename ? draft_ : old_.fd, bytes, path_);
  }
}

void WholeFile::finish() {
  if (way_ == Way::rename) rename_draft();
  if (way_ == Way::overwrite) overwrite();
}

void WholeFile::rename_draft() {
  // A file server tells of a full disk only now.
  if (::fdatasync(draft_.get()) != 0 && errno != EINVAL) fail_errno("cannot write to {}", path_.native());
  if (draft_path_.empty()) {
    const std::string descriptor = fmt::format("/proc/self/fd/{}", draft_.get());
    const fs::path name = draft_name_beside(target_);
    if (::linkat(AT_FDCWD, descriptor.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) != 0)
      fail_errno("cannot write to {}", path_.native());
    draft_path_ = name;
  }
  if (::rename(draft_path_.c_str(), target_.c_str()) != 0) fail_errno("cannot write to {}", path_.native());
  draft_path_.clear();
}

/// What goes beyond the old end is written first, since only that needs new room and it can be taken back.
void WholeFile::overwrite() const {
  const int fd = old_.fd.get();
  const off_t old_size = ::lseek(fd, 0, SEEK_END);
  const std::string_view bytes = held_;
  const size_t overlap = std::min<size_t>(old_size, bytes.size());
  try {
    write_all(old_.fd, bytes.substr(overlap), path_);
    if (::fdatasync(fd) != 0 && errno != EINVAL) fail_errno("cannot write to {}", path_.native());
  } catch (const std::system_error&) {
    if (::ftruncate(fd, old_size) != 0) fail_errno("cannot write to {}, nor undo that", path_.native());
    throw;
  }
  ::lseek(fd, 0, SEEK_SET);
  write_all(old_.fd, bytes.substr(0, overlap), path_);
  if (::ftruncate(fd, static_cast<off_t>(bytes.size())) != 0)
    fail_errno("cannot write to {}", path_.native());
}

}  // namespace jobwake
