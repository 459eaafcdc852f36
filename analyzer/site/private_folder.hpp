// A directory for what is made from a store, which only those may read who may read all of that store.
#pragma once

#include <optional>

#include "lib/sys/file.hpp"

namespace jobwake {

class PrivateFolder {
 public:
  /// Makes the directory if it is missing. One that is there keeps its mode, but the files in it get their
  /// own.
  PrivateFolder(const fs::path& path, const fs::path& store);

  PrivateFolder child(const std::string& name) const { return {path_ / name, group_}; }
  const fs::path& path() const { return path_; }

  /// The file appears whole. One that has these bytes already is not touched. Throws rather than replace one
  /// that lacks `mark` among its first bytes, since jobwake has not written that.
  void write(const std::string& name, std::string_view bytes, std::string_view mark) const;
  /// Empty unless it is a regular file with that mark.
  std::optional<OpenFile> own_file(const std::string& name, std::string_view mark) const;
  /// Only such a file.
  void remove(const std::string& name, std::string_view mark) const;

 private:
  PrivateFolder(fs::path path, std::optional<gid_t> group);
  /// Takes the mode of the owner, to which the group's reading is added if it may.
  void give_rights(const Fd& file, mode_t own, mode_t of_group) const;

  fs::path path_;
  std::optional<gid_t> group_;  ///< That of the store, if its members read all of it.
};

}  // namespace jobwake
