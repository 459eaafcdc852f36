// Finds the file behind a mapping, makes sure that it is still the same file, and opens it once for all
// processes.
#pragma once

#include <map>
#include <string>
#include <tuple>

#include "lib/sys/clock.hpp"
#include "spank_plugin/collector/unwind/address_space.hpp"

namespace jobwake {

/// An executable mapping as the kernel reports it.
struct MappedFile {
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
  uint64_t inode = 0;
  std::string path;
  Instant time;  ///< When it was known to be mapped.
};

/// A file's path without what /proc adds once the file has been removed.
inline std::string_view without_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return path.substr(0, path.size() - (path.ends_with(mark) ? mark.size() : 0));
}

class ModuleCache {
 public:
  static constexpr size_t max_modules = 60000;

  /// Further files are then code without a file.
  bool is_full() const { return entries_.size() >= max_modules; }

  Mapping resolve(pid_t process, const MappedFile& mapped);

  /// Closes the files that no process has mapped since the last call. On NFS, an open file keeps the job
  /// from removing its directory.
  void close_unused();

  void release_pages_if_many();

  /// For all modules, also those to come; see `CodeModule`.
  void set_memory_short(bool is_short);

  /// The files that have been opened since the last call.
  std::vector<std::shared_ptr<CodeModule>> take_new_modules() { return std::exchange(newly_opened_, {}); }

 private:
  struct Entry {
    uint32_t id = 0;
    std::shared_ptr<CodeModule> module;
    bool used = false;
  };

  std::shared_ptr<CodeModule> module_for(Module record, uint64_t inode, const auto& open,
                                         bool is_callers_own = false);

  bool memory_short_ = false;
  std::vector<std::shared_ptr<CodeModule>> newly_opened_;
  /// By path, inode, size and time of change.
  std::map<std::tuple<std::string, uint64_t, uint64_t, uint64_t>, Entry> entries_;
};

}  // namespace jobwake
