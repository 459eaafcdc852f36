// mlockall as it would be without the library. The kernel would count our mappings against `ulimit -l`, and
// fill them with memory.
#pragma once

namespace jobwake::rank {

/// Locks the program's mappings one by one, and none of ours. False if the call is left to the kernel: there
/// is nothing of ours to leave out, or it would fail without us too.
bool lock_all_but_ours(int flags);

}  // namespace jobwake::rank
