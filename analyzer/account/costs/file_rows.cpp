#include "analyzer/account/costs/file_rows.hpp"

#include <algorithm>

#include "lib/sys/path_patterns.hpp"

namespace jobwake {
namespace {

/// A call takes about as long as it does to copy so many bytes.
constexpr double bytes_per_call = 2048;
constexpr double shortest_call_us = 0.1;

/// The part of its time that moved bytes.
double copying_us(const FileOperationUse& use) {
  double time_us = use.time_us;
  for (const auto& [bytes, request_us] : use.requests_us)
    time_us -= request_us * bytes_per_call / (static_cast<double>(bytes) + bytes_per_call);
  return std::max(0.0, time_us);
}

double most_bytes(const FileOperationUse& use, double all_bytes) {
  if (use.requests_us.empty()) return all_bytes;
  double bytes = 0;
  for (const auto& [size, time_us] : use.requests_us)
    bytes += static_cast<double>(size) * time_us / shortest_call_us;
  return bytes;
}

void deal_file_bytes(uint64_t count, std::initializer_list<FileOperation> operations,
                     std::vector<FileRow>& rows) {
  const auto all_bytes = static_cast<double>(count);
  double all_us = 0;
  for (const FileRow& row : rows) {
    for (const FileOperation operation : operations) all_us += copying_us(row[operation]);
  }
  if (all_us <= 0) return;
  for (FileRow& row : rows) {
    for (const FileOperation operation : operations) {
      FileOperationUse& use = row[operation];
      use.bytes = std::min(all_bytes * copying_us(use) / all_us, most_bytes(use, all_bytes));
    }
  }
}

void add_operation(FileOperationUse& sum, const FileOperationUse& more) {
  constexpr size_t most_sizes = 256;
  sum.time_us += more.time_us;
  sum.bytes += more.bytes;
  sum.checked += more.checked;
  sum.missing += more.missing;
  add_times(sum.callers_us, more.callers_us);
  for (const auto& [bytes, time_us] : more.requests_us) {
    const auto next = sum.requests_us.lower_bound(bytes);
    const bool takes_next =
        sum.requests_us.size() >= most_sizes && next != sum.requests_us.end() && next->first / 2 < bytes;
    sum.requests_us[takes_next ? next->first : bytes] += time_us;
  }
}

}  // namespace

double FileRow::time_us() const {
  double sum_us = 0;
  for (const FileOperationUse& use : operations) sum_us += use.time_us;
  return sum_us;
}

FileOperation FileRow::longest_operation() const {
  return static_cast<FileOperation>(std::ranges::max_element(operations, {}, &FileOperationUse::time_us) -
                                    operations.begin());
}

std::optional<uint64_t> FileRow::usual_request_bytes() const {
  std::map<uint64_t, double> requests_us;
  double all_us = 0;
  for (const FileOperationUse& use : operations) {
    for (const auto& [bytes, request_us] : use.requests_us) {
      requests_us[bytes] += request_us;
      all_us += request_us;
    }
  }
  double smaller_us = 0;
  for (const auto& [bytes, request_us] : requests_us) {
    smaller_us += request_us;
    if (2 * smaller_us >= all_us) return bytes;
  }
  return std::nullopt;
}

void FileRows::add(const FileRow& more) {
  constexpr size_t most_rows = 1024;
  const std::string family = path_family(more.path);
  const bool has_room = rows_.size() < most_rows || rows_.contains(family);
  FileRow& row = rows_.try_emplace(has_room ? family : "", FileRow{has_room ? more.path : ""}).first->second;
  row.path = common_pattern(row.path, more.path);
  if (row.file_system.empty() && has_room) row.file_system = more.file_system;
  row.ranks.insert(row.ranks.end(), more.ranks.begin(), more.ranks.end());
  for (size_t i = 0; i < file_operation_count; ++i) add_operation(row.operations[i], more.operations[i]);
}

std::vector<FileRow> FileRows::take() {
  std::vector<FileRow> all;
  all.reserve(rows_.size());
  for (auto& [family, row] : rows_) {
    std::ranges::sort(row.ranks);
    row.ranks.erase(std::unique(row.ranks.begin(), row.ranks.end()), row.ranks.end());
    all.push_back(std::move(row));
  }
  std::ranges::stable_sort(all, std::greater(), &FileRow::time_us);
  return all;
}

std::vector<FileRow> rows_of_node(std::span<const FileUse> uses, std::span<const uint32_t> spots,
                                  uint64_t read_bytes, uint64_t written_bytes) {
  std::vector<FileRow> rows;
  for (const FileUse& recorded : uses) {
    FileOperationUse& use =
        rows.emplace_back(FileRow{recorded.path, recorded.file_system, recorded.ranks})[recorded.operation];
    use.time_us = static_cast<double>(recorded.time_us);
    use.checked = recorded.checked;
    use.missing = recorded.missing;
    for (size_t i = 0; i < recorded.callers_us.size(); ++i)
      use.callers_us[spots[recorded.callers_us.paths[i]]] +=
          static_cast<double>(recorded.callers_us.amounts[i]);
    for (const RequestSize& size : recorded.requests)
      use.requests_us[size.bytes] += static_cast<double>(size.time_us);
  }
  deal_file_bytes(read_bytes, {FileOperation::read, FileOperation::mapped}, rows);
  deal_file_bytes(written_bytes, {FileOperation::write}, rows);
  return rows;
}

}  // namespace jobwake
