// Changes things in a user's part of the store, where that user may swap any name for a link at any time.
#pragma once

#include "analyzer/jobs/store_index.hpp"

namespace jobwake {

/// While it lives, root has the rights of that user and no more, which also gets it past root squash. For
/// anyone else it does nothing.
class ActingAs {
 public:
  ActingAs(uid_t user, gid_t group);
  ActingAs(const ActingAs&) = delete;
  ~ActingAs();

 private:
  gid_t own_group_ = ::getegid();
  bool acts_;
};

/// Follows no link below the store's root. Throws if that does not lead to a directory.
Fd open_below(const fs::path& store, const fs::path& directory);

/// One that is gone already is no fault.
void remove_file(const Fd& directory, const fs::path& file);

/// With the files in it. Throws if something is left.
void remove_directory(const fs::path& store, const fs::path& directory);

}  // namespace jobwake
