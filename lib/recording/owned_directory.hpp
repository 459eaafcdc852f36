// A directory of the calling user's, inside a tree where others may have planted links or taken names.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lib/recording/room.hpp"

namespace jobwake {

/// The file system gives what the caller makes to someone else, as root squash does.
struct SquashedUser : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What `OwnedDirectory` asks for, in a process that has other files to make.
struct WithoutUmask {
  mode_t earlier = ::umask(0);
  ~WithoutUmask() { ::umask(earlier); }
};

class OwnedDirectory {
 public:
  enum class Readers { owner, owner_and_inherited_group };

  /// The user's directory `name` in `root`. Creates `root` too if only its last component is missing.
  /// If others have taken the name, it is NAME~NUMBER, and the same one each time.
  /// A group may read only if `root` is setgid: the user's own group is often everyone's.
  /// The process's umask must be 0, because a chmod by someone outside the group would clear the setgid bit.
  static OwnedDirectory under(const fs::path& root, const std::string& name, Readers readers);

  /// All that `under` has made there for that name. Others may have taken and freed names in between.
  static std::vector<OwnedDirectory> all_under(const fs::path& root, const std::string& name);

  /// Opens or creates a subdirectory. If something else has the name, uses NAME~1, NAME~2 and so on.
  OwnedDirectory child(const std::string& name) const;

  enum class Durability { cached, on_disk };
  /// Atomically makes `name` a new file with these bytes, and returns it, open for appending.
  /// A cached file is locked for as long as that is open.
  /// Processes that may write one name at the same time each give their own `writer`.
  Fd replace(const std::string& name, std::string_view bytes, Durability durability,
             std::string_view writer = "") const;

  /// Renews a file's time of use, which tells what is still needed. False if it is missing.
  bool renew(const std::string& name) const;
  /// Writes code that never changes, unless another process is writing it.
  void add_once(const std::string& name, std::string_view bytes) const;

  /// Throws unless it is a regular file of the user's.
  OpenFile open(const std::string& name) const;
  /// The same, and for writing too if it can be: NFS gives an exclusive lock only on such a descriptor.
  OpenFile open_to_lock(const std::string& name) const;
  void remove(const std::string& name) const;

  Room room() const { return Room(fd_); }
  const fs::path& path() const { return path_; }

 private:
  OwnedDirectory(Fd fd, fs::path path, bool group_reads)
      : fd_(std::move(fd)), path_(std::move(path)), group_reads_(group_reads) {}

  std::optional<OwnedDirectory> own_child(const std::string& name) const;
  /// In order of names.
  std::vector<OwnedDirectory> own_children(const std::string& name) const;
  OpenFile open_for(const std::string& name, int access) const;

  Fd fd_;
  fs::path path_;
  bool group_reads_;
};

}  // namespace jobwake
