// The stack that an unwinder reads: a sample's copy, or that of a thread that is blocked.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include "spank_plugin/collector/unwind/excerpts.hpp"

namespace jobwake {

/// Reads another process without disturbing it. Returns the number of bytes read.
size_t read_process_memory(pid_t thread, uint64_t address, std::span<std::byte> into);

class StackMemory {
 public:
  virtual ~StackMemory() = default;

  std::optional<uint64_t> word_at(uint64_t address) {
    uint64_t word = 0;
    return read_word(address, word) ? std::optional(word) : std::nullopt;
  }
  /// For the innermost loop, where GCC passes an optional through memory.
  bool read_word(uint64_t address, uint64_t& word) {
    if (!in_window(address) && !(move_window(address), in_window(address))) return false;
    std::memcpy(&word, &window_[address - window_start_], sizeof word);
    return true;
  }

  /// Whether a read has gone beyond the end of a copy.
  bool left_copy() const { return left_copy_; }

 protected:
  bool left_copy_ = false;

  /// Makes the window hold `address`, if possible.
  virtual void move_window(uint64_t address) = 0;

  void set_window(uint64_t start, std::span<const std::byte> bytes) {
    window_start_ = start;
    window_ = bytes;
  }

 private:
  bool in_window(uint64_t address) const {
    return window_.size() >= sizeof(uint64_t) && address - window_start_ <= window_.size() - sizeof(uint64_t);
  }

  uint64_t window_start_ = 0;
  std::span<const std::byte> window_;
};

/// The bytes from the stack pointer up, in two pieces where they wrap around the end of a ring.
using StackBytes = std::array<std::span<const std::byte>, 2>;

class LiveStack : public StackMemory {
 public:
  explicit LiveStack(pid_t thread) : thread_(thread) {}

 protected:
  void move_window(uint64_t address) override;

 private:
  pid_t thread_;
  std::array<std::byte, 8192> buffer_;
};

class CopiedStack final : public LiveStack {
 public:
  CopiedStack(uint64_t start, const StackBytes& bytes, const Excerpts* excerpts = nullptr)
      : LiveStack(0), start_(start), bytes_(bytes), excerpts_(excerpts) {}
  /// Goes on in the thread's live stack. That has changed since the sample, and unchecked would give paths
  /// that never were.
  CopiedStack(uint64_t start, const StackBytes& bytes, pid_t thread)
      : LiveStack(thread), start_(start), bytes_(bytes), goes_on_(true) {}

  /// The first address that a read has found neither in the copy nor in an excerpt.
  std::optional<uint64_t> missed() const { return missed_; }

 private:
  void move_window(uint64_t address) override;

  uint64_t start_;
  StackBytes bytes_;
  const Excerpts* excerpts_ = nullptr;
  bool goes_on_ = false;
  std::optional<uint64_t> missed_;
};

}  // namespace jobwake
