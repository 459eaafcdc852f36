// Tells the files that jobwake wrote from all others. Nothing else is ever removed or packed.
//
// A name proves nothing, and neither does a header: users copy recordings to keep them. A file is ours if
// its content is of our making and it lies where we would have put that content.
#pragma once

#include "lib/sys/file.hpp"

namespace jobwake {

/// Each of these throws only if the file system fails.
using OwnFileTest = bool (*)(const OpenFile& file, const fs::path& path);

/// In a job's directory: a recording or a pack.
bool is_own_recording(const OpenFile& file, const fs::path& path);
/// In `binaries` or `cubins`: a binary named by its build id, a cubin named by its content, or an inventory.
bool is_own_code(const OpenFile& file, const fs::path& path);
/// In a day's directory of the nightly cache.
bool is_own_summary(const OpenFile& file, const fs::path& path);
/// In any of those, or in the spool: the start of such a file, under the name that it has until it is whole.
bool is_own_draft(const OpenFile& file, const fs::path& path);

/// By the name alone, which is enough for an estimate and never for a removal.
bool is_named_like_code(std::string_view name);

/// Whether it is named as a user's part of a store is. A copy of one under another name is not.
bool is_named_like_users_directory(const fs::path& directory, uid_t owner);

}  // namespace jobwake
