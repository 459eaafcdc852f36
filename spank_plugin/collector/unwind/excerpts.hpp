// The pieces of a thread's memory that were copied with one sample, apart from the top of its stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace jobwake {

class Excerpts {
 public:
  struct Piece {
    uint64_t address = 0;
    std::span<const std::byte> bytes;
  };

  Excerpts() = default;
  Excerpts(Excerpts&&) = default;
  Excerpts& operator=(Excerpts&&) = default;

  /// Takes the pieces of one record, as protocol/excerpt_layout.hpp has them.
  void add(std::vector<std::byte> record);

  bool empty() const { return records_.empty(); }
  /// The piece that has all of these bytes; else an empty one.
  Piece holding(uint64_t address, size_t size) const;

 private:
  std::vector<std::vector<std::byte>> records_;
  std::vector<Piece> pieces_;
  /// They are mostly asked for in their order.
  mutable size_t latest_ = 0;
};

}  // namespace jobwake
