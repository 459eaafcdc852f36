// Keeps the library's system calls from a seccomp filter that would kill the program for them.
#pragma once

#include <linux/filter.h>

namespace jobwake::rank {

/// Whether the process has a filter, inherited or not, that no one has checked or that forbids our calls. A
/// filter cannot be read back, and any but the dynamic linker's own calls might be fatal, so this only
/// counts.
bool has_unknown_filter();

/// False once the program has installed a filter that may forbid making and attaching shared memory.
bool allows_new_segments();

/// Before the program installs this filter, or strict mode if it is null. If it forbids our calls, the
/// library stands aside. The board's variable tells the programs to come.
void prepare_for_filter(const sock_fprog* filter);

}  // namespace jobwake::rank
