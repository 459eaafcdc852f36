// Records of one type, each of which replaces the earlier one with its key.
#pragma once

#include <map>
#include <vector>

#include "spank_plugin/collector/record/path_table.hpp"

namespace jobwake {

template <class Record>
class LatestRecords {
 public:
  void set(uint32_t key, Record record) { entries_[key] = {std::move(record), true}; }
  void erase(uint32_t key) { entries_.erase(key); }

  void write(std::vector<Record>& records, Extent extent) {
    for (auto& [key, entry] : entries_) {
      if (std::exchange(entry.has_changed, false) || extent == Extent::everything)
        records.push_back(entry.record);
    }
  }

  /// For a type of which there is only one.
  void write(std::optional<Record>& record, Extent extent) {
    std::vector<Record> records;
    write(records, extent);
    if (!records.empty()) record = std::move(records.front());
  }

 private:
  struct Entry {
    Record record;
    bool has_changed = false;
  };

  std::map<uint32_t, Entry> entries_;
};

}  // namespace jobwake
