// Owners of a file descriptor and of a memory mapping.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <string_view>
#include <utility>

namespace jobwake {

class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() {
    if (fd_ >= 0) ::close(fd_);
  }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

struct Unmap {
  size_t size = 0;
  void operator()(std::byte* start) const { ::munmap(start, size); }
};
using MappedMemory = std::unique_ptr<std::byte, Unmap>;

/// Without a descriptor, memory to share with forks. Null, with errno set, if the kernel refuses.
inline MappedMemory map_shared(const Fd& fd, size_t size) {
  void* start =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | (fd ? 0 : MAP_ANONYMOUS), fd.get(), 0);
  return {start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start), Unmap{size}};
}

/// Null, with errno set, if the kernel refuses.
inline MappedMemory map_for_reading(const Fd& fd, size_t size) {
  void* start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, fd.get(), 0);
  return {start == MAP_FAILED ? nullptr : static_cast<std::byte*>(start), Unmap{size}};
}

/// For the whole of a read-only mapping of a file. Its pages stop counting as this process's until read
/// again.
inline void drop_pages(std::string_view mapping) {
  ::madvise(const_cast<char*>(mapping.data()), mapping.size(), MADV_DONTNEED);
}

/// Owns a handle of a C library, as in `Owned<Elf, elf_end>`.
template <auto release>
struct Release {
  void operator()(auto* handle) const { release(handle); }
};
template <class Handle, auto release>
using Owned = std::unique_ptr<Handle, Release<release>>;

}  // namespace jobwake
