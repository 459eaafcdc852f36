#include "spank_plugin/collector/sources/perf/ring.hpp"

#include <algorithm>

namespace jobwake {

std::optional<Ring> Ring::map(const Fd& event, size_t data_bytes) {
  MappedMemory memory = map_shared(event, ::getpagesize() + data_bytes);
  if (!memory) return std::nullopt;
  return Ring(std::move(memory), data_bytes);
}

Ring::Ring(MappedMemory memory, size_t data_bytes)
    : memory_(std::move(memory)), data_(memory_.get() + ::getpagesize(), data_bytes) {}

uint64_t Ring::head() const { return __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE); }

void Ring::release(uint64_t position) { __atomic_store_n(&control().data_tail, position, __ATOMIC_RELEASE); }

StackBytes Ring::bytes_at(uint64_t position, size_t size) const {
  const size_t start = position & (data_.size() - 1);
  const size_t before_end = std::min(size, data_.size() - start);
  return {data_.subspan(start, before_end), data_.first(size - before_end)};
}

void Ring::copy(uint64_t position, std::span<std::byte> into) const {
  const StackBytes pieces = bytes_at(position, into.size());
  std::copy(pieces[1].begin(), pieces[1].end(), std::copy(pieces[0].begin(), pieces[0].end(), into.begin()));
}

}  // namespace jobwake
