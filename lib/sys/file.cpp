#include "lib/sys/file.hpp"

#include <dirent.h>
#include <fcntl.h>

#include "lib/sys/error.hpp"

namespace jobwake {

OpenFile open_regular(const fs::path& path, int extra_flags) {
  OpenFile file{Fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | extra_flags))};
  if (!file.fd || ::fstat(file.fd.get(), &file.status) != 0) fail_errno("cannot open {}", path.native());
  if (!S_ISREG(file.status.st_mode)) fail("{} is not a regular file", path.native());
  return file;
}

std::string read_all(const Fd& fd, size_t limit, const fs::path& name) {
  std::string bytes;
  char block[65536];
  for (;;) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd.get(), block, sizeof block));
    if (count < 0) fail_errno("cannot read {}", name.native());
    if (count == 0) return bytes;
    if (bytes.size() + count > limit) fail("{} is larger than the limit of {} bytes", name.native(), limit);
    bytes.append(block, count);
  }
}

std::string read_part(const Fd& fd, uint64_t offset, size_t size, const fs::path& name) {
  std::string bytes(size, '\0');
  const ssize_t count = TEMP_FAILURE_RETRY(::pread(fd.get(), bytes.data(), size, static_cast<off_t>(offset)));
  if (count < 0) fail_errno("cannot read {}", name.native());
  bytes.resize(count);
  return bytes;
}

std::string read_if_there(const fs::path& path) {
  constexpr size_t max_bytes = size_t{256} << 20;
  try {
    return read_all(open_regular(path).fd, max_bytes, path);
  } catch (const std::runtime_error&) {
    return {};
  }
}

void write_all(const Fd& fd, std::string_view bytes, const fs::path& name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd.get(), bytes.data(), bytes.size()));
    if (count < 0) fail_errno("cannot write to {}", name.native());
    bytes.remove_prefix(count);
  }
}

std::vector<std::string> list_directory(const fs::path& path) {
  std::vector<std::string> names;
  const Owned<DIR, ::closedir> directory(::opendir(path.c_str()));
  while (const dirent* entry = directory ? ::readdir(directory.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

bool is_still_at(const fs::path& path, const Fd& file) {
  struct stat named {};
  struct stat opened {};
  return ::lstat(path.c_str(), &named) == 0 && ::fstat(file.get(), &opened) == 0 &&
         named.st_ino == opened.st_ino;
}

}  // namespace jobwake
