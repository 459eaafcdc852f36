// Keeps each folder's summary in a file of its own. A file has a checksum and appears by a rename, so any
// number of reports can run, or be killed, at any time. What cannot be written there is held in memory.
#pragma once

#include "analyzer/jobs/store_index.hpp"
#include "analyzer/nightly/summary.hpp"
#include "config/settings.hpp"

namespace jobwake {

class SummaryCache {
 public:
  /// In `elsewhere` if that is given, or else in the caller's part of the store.
  SummaryCache(const fs::path& store, const fs::path& elsewhere, const Settings& settings);

  /// Changes with any of the folder's recordings, the settings that matter, and the release. Opens no file.
  std::string fingerprint(const JobFolder& folder) const;

  /// Empty if it is missing or damaged.
  std::optional<FolderSummary> load(const JobFolder& folder) const;
  /// Also in a child process.
  void save(const JobFolder& folder, const FolderSummary& summary) const;

  /// Lets `load` find what `save` could not write. Gives the cause of that, or "".
  std::string collect_unsaved();

 private:
  void write(const JobFolder& folder, const FolderSummary& summary) const;

  std::optional<OwnedDirectory> root_;
  std::string root_fault_;
  std::string basis_;
  Fd overflow_;  ///< A file in memory, which children append to.
  std::map<fs::path, FolderSummary> unsaved_;
};

}  // namespace jobwake
