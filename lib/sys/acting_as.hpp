// Lets root act with one user's rights: for a scope in one thread, or for good.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

namespace jobwake {

struct Identity {
  uid_t user = 0;
  gid_t group = 0;
  std::vector<gid_t> groups;
};

/// What a login would give that user. One who is unknown here gets only the group that owns nothing.
const Identity& identity_of(uid_t user);

/// While it lives, the calling thread of root has the rights of that user and no more, which also gets it
/// past root squash. Other threads keep theirs. It does nothing for anyone else, nor inside another such
/// scope. Start no thread or program inside it: a thread would stay that user, and a program could become
/// root again.
class ActingAsUser {
 public:
  /// Throws if root may not change its identity.
  explicit ActingAsUser(uid_t user);
  ActingAsUser(const ActingAsUser&) = delete;
  ~ActingAsUser();

 private:
  void return_to_root() const;

  std::optional<Identity> root_;  ///< Empty if it does nothing.
  uid_t file_user_ = 0;
};

/// Makes all of a process of root's that user's, with no way back. It does nothing for anyone else.
void become_user(uid_t user);

}  // namespace jobwake
