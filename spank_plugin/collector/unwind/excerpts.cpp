#include "spank_plugin/collector/unwind/excerpts.hpp"

#include <cstring>

#include "spank_plugin/protocol/excerpt_layout.hpp"

namespace jobwake {

void Excerpts::add(std::vector<std::byte> record) {
  std::span<const std::byte> rest = records_.emplace_back(std::move(record));
  for (excerpt_layout::PieceHeader header{}; rest.size() >= sizeof header; rest = rest.subspan(header.room)) {
    std::memcpy(&header, rest.data(), sizeof header);
    rest = rest.subspan(sizeof header);
    if (header.room > rest.size() || header.size > header.room) return;
    if (header.error == 0) pieces_.push_back({header.address, rest.first(header.size)});
  }
}

Excerpts::Piece Excerpts::holding(uint64_t address, size_t size) const {
  for (size_t tried = 0; tried < pieces_.size(); ++tried) {
    const Piece& piece = pieces_[latest_];
    if (size <= piece.bytes.size() && address - piece.address <= piece.bytes.size() - size) return piece;
    if (++latest_ == pieces_.size()) latest_ = 0;
  }
  return {};
}

}  // namespace jobwake
