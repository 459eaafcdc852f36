// A directory of the calling user's, inside a tree where others may have planted links or taken names.
#pragma once

#include <string>
#include <string_view>

#include "lib/sys/file.hpp"

namespace jobwake {

class OwnedDirectory {
 public:
  enum class Readers { owner, owner_and_inherited_group };

  /// The user's directory `name` in `root`. Creates `root` too if only its last component is missing.
  /// A group may read only if `root` is setgid: the user's own group is often everyone's.
  /// The process's umask must be 0, because a chmod by someone outside the group would clear the setgid bit.
  static OwnedDirectory under(const fs::path& root, const std::string& name, Readers readers);

  /// Opens or creates a subdirectory. If something else has the name, uses NAME~1, NAME~2 and so on.
  OwnedDirectory child(const std::string& name) const;

  enum class Durability { cached, on_disk };
  /// Atomically makes `name` a new file with these bytes, and returns it, open for appending.
  /// A cached file is locked for as long as that is open.
  /// Processes that may write one name at the same time each give their own `writer`.
  Fd replace(const std::string& name, std::string_view bytes, Durability durability,
             std::string_view writer = "") const;

  /// Writes a file that never changes, unless it is there or another process is writing it.
  void add_once(const std::string& name, std::string_view bytes) const;

  /// Throws unless it is a regular file of the user's.
  OpenFile open(const std::string& name) const;
  void remove(const std::string& name) const;

  const fs::path& path() const { return path_; }

 private:
  OwnedDirectory(Fd fd, fs::path path, bool group_reads)
      : fd_(std::move(fd)), path_(std::move(path)), group_reads_(group_reads) {}

  Fd fd_;
  fs::path path_;
  bool group_reads_;
};

}  // namespace jobwake
