#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {

bool RemoteMemory::read(uint64_t address, std::span<std::byte> into) {
  if (excerpts_) {
    const Excerpts::Piece piece = excerpts_->holding(address, into.size());
    if (piece.bytes.empty()) return false;
    std::memcpy(into.data(), &piece.bytes[address - piece.address], into.size());
    return true;
  }
  while (!into.empty()) {
    const uint64_t offset = address % page_bytes;
    const size_t place = address / page_bytes % page_count;
    if (starts_[place] != address - offset) {
      if (read_process_memory(thread_, address - offset, pages_[place]) != page_bytes) return false;
      starts_[place] = address - offset;
    }
    const size_t size = std::min(into.size(), page_bytes - offset);
    std::memcpy(into.data(), &pages_[place][offset], size);
    into = into.subspan(size);
    address += size;
  }
  return true;
}

std::optional<std::string> RemoteMemory::bytes(uint64_t address, size_t size) {
  std::string content(size, '\0');
  if (!read(address, std::as_writable_bytes(std::span(content)))) return std::nullopt;
  return content;
}

std::optional<std::string> RemoteMemory::text(uint64_t address, size_t most_bytes) {
  std::string content;
  while (content.size() < most_bytes) {
    const auto letter = get<char>(address + content.size());
    if (!letter) return std::nullopt;
    if (*letter == '\0') break;
    content += *letter;
  }
  return content;
}

}  // namespace jobwake
