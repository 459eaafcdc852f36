// Reads the data of another process. It keeps a few pages, so each is seen as it was at one moment.
#pragma once

#include <string>

#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {

class RemoteMemory {
 public:
  explicit RemoteMemory(pid_t thread) : thread_(thread) { starts_.fill(no_page); }
  /// Reads only what was copied with a sample.
  explicit RemoteMemory(const Excerpts& excerpts) : excerpts_(&excerpts) {}

  /// False unless all of it can be read.
  bool read(uint64_t address, std::span<std::byte> into);

  template <class T = uint64_t>
  std::optional<T> get(uint64_t address) {
    T value{};
    return read(address, std::as_writable_bytes(std::span(&value, 1))) ? std::optional(value) : std::nullopt;
  }

  std::optional<std::string> bytes(uint64_t address, size_t size);
  /// Up to its null character, or to `most_bytes`.
  std::optional<std::string> text(uint64_t address, size_t most_bytes);

 private:
  static constexpr size_t page_bytes = 4096;
  static constexpr size_t page_count = 8;
  static constexpr uint64_t no_page = 1;

  pid_t thread_ = 0;
  const Excerpts* excerpts_ = nullptr;
  std::array<uint64_t, page_count> starts_{};
  std::array<std::array<std::byte, page_bytes>, page_count> pages_;
};

}  // namespace jobwake
