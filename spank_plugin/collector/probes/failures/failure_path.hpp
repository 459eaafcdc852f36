// Unwinds the stack of a failing thread, and reads in it how the thread came to fail.
#pragma once

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake {

CallPath path_at(const board::Moment& moment, const AddressSpace& space, Unwinder& unwinder);

/// The outermost fault whose handler the path is still in, if any.
const board::Moment* fault_being_handled(const board::Notice& notice, const CallPath& path,
                                         const AddressSpace& space);
bool is_stack_overflow(const board::Moment& fault);

/// Drops the rank library's own frames, which a call has at its inner end.
void drop_own_frames(CallPath& path);
/// Whether the library's caller is in a file that has an MPI linked into it.
bool is_called_by_mpi(CallPath path);
/// Of a path without the library's frames.
bool is_after_main(const CallPath& path);

/// Gives the number of frames that it has dropped.
uint32_t drop_middle_if_too_deep(CallPath& path);

}  // namespace jobwake
