#include "spank_plugin/collector/unwind/stack_memory.hpp"

#include <sys/uio.h>

#include <algorithm>

namespace jobwake {

size_t read_process_memory(pid_t thread, uint64_t address, std::span<std::byte> into) {
  const iovec local{into.data(), into.size()};
  const iovec remote{reinterpret_cast<void*>(address), into.size()};
  return std::max<ssize_t>(0, ::process_vm_readv(thread, &local, 1, &remote, 1, 0));
}

void CopiedStack::move_window(uint64_t address) {
  if (address >= start_ + bytes_[0].size() + bytes_[1].size()) {
    left_copy_ = true;
    if (goes_on_) return LiveStack::move_window(address);
    const Excerpts::Piece piece = excerpts_ ? excerpts_->holding(address, sizeof address) : Excerpts::Piece();
    if (!piece.bytes.empty()) return set_window(piece.address, piece.bytes);
    if (!missed_) missed_ = address;
  }
  const bool in_second = address - start_ >= bytes_[0].size();
  set_window(in_second ? start_ + bytes_[0].size() : start_, bytes_[in_second ? 1 : 0]);
}

void LiveStack::move_window(uint64_t address) {
  // A frame's saved registers lie just below its return address, so start a little early in the same page.
  const uint64_t start = address & ~uint64_t{255};
  set_window(start, std::span(buffer_).first(read_process_memory(thread_, start, buffer_)));
}

}  // namespace jobwake
