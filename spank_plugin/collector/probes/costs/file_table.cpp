#include "spank_plugin/collector/probes/costs/file_table.hpp"

#include <bit>

#include "lib/sys/file.hpp"
#include "lib/sys/path_patterns.hpp"
#include "lib/sys/secrets.hpp"

namespace jobwake {

uint32_t FileTable::find_or_add(const std::string& path, FileOperation operation) {
  const auto [entry, is_new] = by_family_.try_emplace({path_family(path), operation}, rows_.size());
  const uint32_t row = entry->second;
  if (is_new) rows_.push_back({{.id = row, .path = path, .operation = operation}});
  rows_[row].record.path = common_pattern(rows_[row].record.path, path);
  return row;
}

uint32_t FileTable::row_of(const std::string& path, FileOperation operation) {
  constexpr size_t most_rows = 256;
  constexpr size_t most_in_a_directory = 12;
  const auto has_row = [&](const std::string& each) {
    return by_family_.contains({path_family(each), operation});
  };
  if (path.empty() || has_row(path)) return find_or_add(path, operation);
  const std::string others = fs::path(directory_of(path)) / "*";
  if (rows_.size() >= most_rows) return find_or_add(has_row(others) ? others : "", operation);
  const bool has_room = ++counts_by_directory_[{path_family(others), operation}] <= most_in_a_directory;
  return find_or_add(has_room ? path : others, operation);
}

FileUse& FileTable::change(uint32_t row) {
  changed_.insert(row);
  return rows_[row].record;
}

void FileTable::add(uint32_t row, const Use& use, uint64_t time_us) {
  FileUse& record = change(row);
  record.time_us += time_us;
  rows_[row].callers.add(use.caller, time_us);
  if (const auto place = std::ranges::lower_bound(record.ranks, use.rank);
      place == record.ranks.end() || *place != use.rank)
    record.ranks.insert(place, use.rank);
  if (use.request_bytes == 0) return;
  const auto alike = std::ranges::find_if(record.requests, [&](const RequestSize& each) {
    return std::bit_width(each.bytes - 1) == std::bit_width(use.request_bytes - 1);
  });
  RequestSize& size = alike == record.requests.end() ? record.requests.emplace_back() : *alike;
  size = {use.request_bytes, size.time_us + time_us};
}

void FileTable::write(CostLog& log) {
  for (const uint32_t row : std::exchange(changed_, {})) {
    FileUse record = rows_[row].record;
    record.path = mask_secrets(record.path);
    record.callers_us = rows_[row].callers.amounts();
    log.set(record);
  }
}

}  // namespace jobwake
