// The rows of a node's use of files. However many files there are, the rows stay few.
#pragma once

#include <map>
#include <set>

#include "spank_plugin/collector/probes/costs/heavy_paths.hpp"
#include "spank_plugin/collector/record/cost_log.hpp"

namespace jobwake {

class FileTable {
 public:
  struct Use {
    uint32_t rank = 0;
    uint32_t caller = 0;
    uint64_t request_bytes = 0;  ///< 0 if unknown.
  };

  /// The id of a file's row; an empty path gives that of the unknown files. Once a directory has many rows,
  /// the rest of its files share one, and once the table is full they count as unknown.
  uint32_t row_of(const std::string& path, FileOperation operation);
  void add(uint32_t row, const Use& use, uint64_t time_us);
  const FileUse& record(uint32_t row) const { return rows_[row].record; }
  FileUse& change(uint32_t row);
  /// Only the rows that have changed.
  void write(CostLog& log);

 private:
  using Key = std::pair<std::string, FileOperation>;

  struct Row {
    FileUse record;
    HeavyPaths callers;
  };

  uint32_t find_or_add(const std::string& path, FileOperation operation);

  std::vector<Row> rows_;
  std::map<Key, uint32_t> by_family_;
  std::map<Key, size_t> counts_by_directory_;
  std::set<uint32_t> changed_;
};

}  // namespace jobwake
