// A flat hash map from 64-bit keys to 32-bit ids, for the tables that every frame passes through.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace jobwake {

inline uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

class IdMap {
 public:
  std::optional<uint32_t> find(uint64_t key) const {
    const Slot& slot = slots_[position(key)];
    return slot.used ? std::optional(slot.id) : std::nullopt;
  }

  /// The key's id. A new key gets `make_id()`, which must not use this map.
  uint32_t intern(uint64_t key, auto&& make_id) {
    Slot& slot = slots_[position(key)];
    if (slot.used) return slot.id;
    const auto id = static_cast<uint32_t>(make_id());
    slot = {key, id, true};
    if (++size_ * 4 > slots_.size() * 3) grow();
    return id;
  }

 private:
  struct Slot {
    uint64_t key = 0;
    uint32_t id = 0;
    bool used = false;
  };

  size_t position(uint64_t key) const {
    constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const size_t mask = slots_.size() - 1;
    size_t at = ((key ^ key >> 29) * golden_ratio) >> std::countl_zero(mask);
    while (slots_[at].used && slots_[at].key != key) at = (at + 1) & mask;
    return at;
  }

  void grow() {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots_.size() * 2))) {
      if (slot.used) slots_[position(slot.key)] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(4);
  size_t size_ = 0;
};

}  // namespace jobwake
