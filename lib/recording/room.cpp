#include "lib/recording/room.hpp"

#include <sys/quota.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <optional>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

uint64_t reserve_bytes(Content content, uint64_t capacity_bytes) {
  return content == Content::code ? std::min(capacity_bytes / 2, uint64_t{1} << 30)
                                  : std::min(capacity_bytes / 20, uint64_t{64} << 20);
}

uint64_t reserve_files(uint64_t capacity) { return std::min<uint64_t>(capacity / 20, 1000); }

/// Empty if there is no such quota, or if only the file server knows it.
std::optional<dqblk> read_quota(const Fd& directory, int kind, uint32_t id) {
  // The same on all architectures, and missing from the headers before Linux 5.14.
  constexpr long quotactl_fd_call = 443;
  const auto command = static_cast<int>(QCMD(static_cast<uint32_t>(Q_GETQUOTA), kind));
  dqblk quota{};
  if (::syscall(quotactl_fd_call, directory.get(), command, id, &quota) == 0) return quota;
  struct stat status {};
  if (errno != ENOSYS || ::fstat(directory.get(), &status) != 0) return std::nullopt;
  const std::string device = fmt::format("/dev/block/{}:{}", major(status.st_dev), minor(status.st_dev));
  const bool known =
      ::quotactl(command, device.c_str(), static_cast<int>(id), reinterpret_cast<char*>(&quota)) == 0;
  return known ? std::optional(quota) : std::nullopt;
}

}  // namespace

Room::Room(const Fd& directory) {
  // This has a project's quota too.
  struct statvfs disk {};
  if (::fstatvfs(directory.get(), &disk) == 0) {
    if (disk.f_blocks > 0)
      bytes_.push_back({disk.f_blocks * disk.f_frsize, disk.f_bavail * disk.f_frsize, ENOSPC});
    if (disk.f_files > 0) files_.push_back({disk.f_files, disk.f_favail, ENOSPC});
  }
  struct stat status {};
  const bool gives_group = ::fstat(directory.get(), &status) == 0 && (status.st_mode & S_ISGID);
  add_quota(directory, USRQUOTA, ::geteuid());
  add_quota(directory, GRPQUOTA, gives_group ? status.st_gid : ::getegid());
}

void Room::add_quota(const Fd& directory, int kind, uint32_t id) {
  const std::optional<dqblk> quota = read_quota(directory, kind, id);
  if (!quota) return;
  // A soft limit turns hard once its grace is over.
  const auto add = [](std::vector<Limit>& limits, uint64_t soft, uint64_t hard, uint64_t used) {
    const uint64_t capacity = soft != 0 ? soft : hard;
    if (capacity != 0) limits.push_back({capacity, capacity - std::min(capacity, used), EDQUOT});
  };
  add(bytes_, quota->dqb_bsoftlimit * QIF_DQBLKSIZE, quota->dqb_bhardlimit * QIF_DQBLKSIZE,
      quota->dqb_curspace);
  add(files_, quota->dqb_isoftlimit, quota->dqb_ihardlimit, quota->dqb_curinodes);
}

void Room::check(Content content, uint64_t size_bytes, const fs::path& shown) const {
  // What a job is about to write is not known, so one file of code takes only a small part of what is free.
  constexpr uint64_t parts_of_free = 10;
  const auto refuse = [&](const Limit& limit) {
    errno = limit.error;
    fail_errno("cannot write to {} and leave room for jobs", shown.native());
  };
  for (const Limit& limit : bytes_) {
    const bool takes_much = content == Content::code && size_bytes > limit.free / parts_of_free;
    if (takes_much || size_bytes + reserve_bytes(content, limit.capacity) > limit.free) refuse(limit);
  }
  for (const Limit& limit : files_) {
    if (limit.free <= reserve_files(limit.capacity)) refuse(limit);
  }
}

uint64_t Room::capacity_bytes() const {
  return bytes_.empty() ? UINT64_MAX : std::ranges::min(bytes_, {}, &Limit::capacity).capacity;
}

uint64_t Room::shortage_for_code_bytes() const {
  uint64_t shortage = 0;
  for (const Limit& limit : bytes_) {
    const uint64_t reserve = reserve_bytes(Content::code, limit.capacity);
    shortage = std::max(shortage, reserve - std::min(reserve, limit.free));
  }
  return shortage;
}

}  // namespace jobwake
