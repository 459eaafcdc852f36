// A hash table in shared memory that threads fill without a lock. Its entries lie side by side, so that only
// the pages in use are touched.
#pragma once

#include <atomic>
#include <cstdint>

namespace jobwake::board {

/// For a value of up to 63 bits. No two get the same.
constexpr uint64_t table_key(uint64_t value) { return (2 * value + 1) * 0x9e37'79b9'7f4a'7c15; }

/// `Entry` has a member `std::atomic<uint64_t> key`, which is a `table_key`.
template <class Entry, uint32_t capacity>
class Table {
 public:
  uint32_t size() const {
    const uint32_t taken = taken_.load(std::memory_order_acquire);
    return taken < capacity ? taken : capacity;
  }
  bool is_full() const { return size() == capacity; }
  /// Below `size`. Its key is 0 while it is being filled.
  const Entry& operator[](uint32_t place) const { return entries_[place]; }
  uint32_t place_of(const Entry& entry) const { return static_cast<uint32_t>(&entry - entries_); }

  Entry* find(uint64_t key) {
    for (uint32_t slot = first_slot(key);; slot = (slot + 1) % slot_count) {
      const uint32_t number = numbers_[slot].load(std::memory_order_acquire);
      if (number == 0) return nullptr;
      if (entries_[number - 1].key.load(std::memory_order_relaxed) == key) return &entries_[number - 1];
    }
  }

  /// Null if there is no room. If another thread has just added the key, that entry is given.
  [[gnu::noinline]] Entry* add(uint64_t key, const auto& fill) {
    const uint32_t place = is_full() ? capacity : taken_++;
    if (place >= capacity) return nullptr;
    Entry& entry = entries_[place];
    fill(entry);
    entry.key = key;
    for (uint32_t slot = first_slot(key);; slot = (slot + 1) % slot_count) {
      uint16_t number = 0;
      if (numbers_[slot].compare_exchange_strong(number, static_cast<uint16_t>(place + 1))) return &entry;
      if (entries_[number - 1].key == key) return &entries_[number - 1];
    }
  }

  /// From its start to the end of its last entry. A table of zeros is empty.
  uint64_t used_bytes() const {
    return reinterpret_cast<const char*>(entries_ + size()) - reinterpret_cast<const char*>(this);
  }

 private:
  static constexpr uint32_t slot_count = 2 * capacity;
  static uint32_t first_slot(uint64_t key) { return static_cast<uint32_t>(key >> 40) % slot_count; }

  std::atomic<uint32_t> taken_;
  std::atomic<uint16_t> numbers_[slot_count];
  Entry entries_[capacity];
};

}  // namespace jobwake::board
