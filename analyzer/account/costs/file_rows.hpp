// Adds up the nodes' use of files, by family of paths.
#pragma once

#include <span>

#include "analyzer/account/costs/step_costs.hpp"

namespace jobwake {

class FileRows {
 public:
  void add(const FileRow& more);
  /// The longest first.
  std::vector<FileRow> take();

 private:
  std::map<std::string, FileRow> rows_;
};

/// One row for each of a node's records. `spots` are those of its paths, and the bytes are those that the
/// kernel has counted for files there.
std::vector<FileRow> rows_of_node(std::span<const FileUse> uses, std::span<const uint32_t> spots,
                                  uint64_t read_bytes, uint64_t written_bytes);

}  // namespace jobwake
