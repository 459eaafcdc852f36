// One CPU's ring buffer of perf records.
#pragma once

#include <linux/perf_event.h>

#include "lib/sys/handles.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {

class Ring {
 public:
  /// `data_bytes` is a power of two, or zero. Empty, with errno set, if the kernel refuses.
  static std::optional<Ring> map(const Fd& event, size_t data_bytes);

  /// Positions count bytes since the start and never wrap. Records end at the head.
  uint64_t head() const;
  /// Lets the kernel reuse everything before `position`.
  void release(uint64_t position);

  size_t size() const { return data_.size(); }

  StackBytes bytes_at(uint64_t position, size_t size) const;

  template <class T>
  T read(uint64_t position) const {
    T value;
    copy(position, std::as_writable_bytes(std::span(&value, 1)));
    return value;
  }
  void copy(uint64_t position, std::span<std::byte> into) const;

 private:
  Ring(MappedMemory memory, size_t data_bytes);
  perf_event_mmap_page& control() const { return *reinterpret_cast<perf_event_mmap_page*>(memory_.get()); }

  MappedMemory memory_;
  std::span<const std::byte> data_;
};

}  // namespace jobwake
