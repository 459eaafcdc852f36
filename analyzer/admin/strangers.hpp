// What `prune` finds in a store and leaves alone, because it is not ours or cannot be read.
#pragma once

#include "analyzer/admin/holdings.hpp"

namespace jobwake {

class Strangers {
 public:
  void add(const Holdings& holdings);

  uint64_t bytes() const { return bytes_; }
  std::vector<std::string> notes(const fs::path& store) const;

 private:
  void count(const fs::path& path);

  bool found_ours_ = false;
  size_t files_ = 0;
  uint64_t bytes_ = 0;
  StoredFile largest_;
  size_t entries_left_ = 0;
  bool counted_all_ = true;
  std::map<uid_t, std::vector<fs::path>> closed_;
};

}  // namespace jobwake
